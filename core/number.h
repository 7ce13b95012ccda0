/* Numbers as text, whatever the program's locale. */
#ifndef RBF_CORE_NUMBER_H
#define RBF_CORE_NUMBER_H

#include <stdbool.h>

enum { RBF_NUMBER_LENGTH = 32 };

/* Reads finite numbers between any of the `separators`. Returns how many, or -1 when the text holds
 * anything else or more than `capacity`. */
int rbf_parse_numbers(const char *text, const char *separators, double *numbers, int capacity);

/* Writes a short text that reads back as the same number, and returns it. */
const char *rbf_format_number(double value, char text[RBF_NUMBER_LENGTH]);

#endif
