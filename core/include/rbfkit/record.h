/* A record is an ordered set of named numbers, texts and arrays. Reports are records, and so are
 * the contents of a model, so files, JSON and bindings need to know no particular one. */
#ifndef RBFKIT_RECORD_H
#define RBFKIT_RECORD_H

#include <rbfkit/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  RBF_REAL,    /* double */
  RBF_INTEGER, /* int64_t */
  RBF_INDEX,   /* int32_t */
  RBF_TEXT     /* char *, UTF-8 */
} rbf_type;

typedef struct {
  const char *name;
  rbf_type type;
  int rank;              /* 0 a scalar, 1 a list, 2 a matrix */
  int64_t rows, columns; /* 1 where the rank lacks them */
  void *data;            /* [rows][columns] of the type */
} rbf_entry;

typedef struct rbf_record rbf_record;

/* NULL when memory has run out. Every function here takes such a NULL as a failed, empty record. */
rbf_record *rbf_record_create(void);
void rbf_record_free(rbf_record *record);

/* Writers replace any entry of the same name. A failed allocation is remembered, so that one
 * rbf_record_check serves a run of them. */
rbf_status rbf_record_check(rbf_context *context, const rbf_record *record);
void rbf_record_put_real(rbf_record *record, const char *name, double value);
void rbf_record_put_integer(rbf_record *record, const char *name, int64_t value);
void rbf_record_put_text(rbf_record *record, const char *name, const char *text);
/* Copies the entry with its data. */
void rbf_record_put(rbf_record *record, const rbf_entry *entry);
/* Adds a zeroed numeric entry of the given shape and returns its storage, or NULL. */
void *rbf_record_reserve(rbf_record *record, const char *name, rbf_type type, int rank,
                         int64_t rows, int64_t columns);
/* Appends a line to a list of texts. The list "notices" holds what users should be told. */
void rbf_record_append(rbf_record *record, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Copies every entry of `source`. Its notices are added to those already there. */
void rbf_record_merge(rbf_record *record, const rbf_record *source);

/* Entry pointers last until the record next changes; their data, until that entry is replaced. */
int rbf_record_count(const rbf_record *record);
const rbf_entry *rbf_record_entry(const rbf_record *record, int index);
/* NULL when absent. */
const rbf_entry *rbf_record_find(const rbf_record *record, const char *name);
/* A scalar of any numeric type; NaN when there is none. */
double rbf_record_number(const rbf_record *record, const char *name);
/* A single text; NULL when there is none. */
const char *rbf_record_text(const rbf_record *record, const char *name);

#ifdef __cplusplus
}
#endif
#endif
