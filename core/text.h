/* Lists of words and of texts. */
#ifndef RBF_CORE_TEXT_H
#define RBF_CORE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The position of the word among those that `separator` parts, in any letter case, or -1. */
static inline int rbf_word_position(const char *word, size_t length, const char *words,
                                    const char *separator) {
  for (int position = 0; *words; position++) {
    size_t size = strcspn(words, separator);
    if (size == length && strncasecmp(words, word, length) == 0)
      return position;
    words += size + (words[size] != '\0');
  }
  return -1;
}

static inline bool rbf_is_one_of(const char *word, size_t length, const char *words) {
  return rbf_word_position(word, length, words, " ") >= 0;
}

/* Frees each text and then the array, which may be NULL. */
static inline void rbf_free_texts(char **texts, int64_t count) {
  for (int64_t i = 0; texts && i < count; i++)
    free(texts[i]);
  free(texts);
}

#endif
