#include "core/memory.h"

#include <rbfkit/record.h>

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rbf_record {
  rbf_entry *entries;
  int count, capacity;
  bool failed;
};

static size_t type_size(rbf_type type) {
  return type == RBF_INDEX ? sizeof(int32_t) : type == RBF_TEXT ? sizeof(char *) : sizeof(double);
}

static void free_entry(rbf_entry *entry) {
  for (int64_t i = 0; entry->type == RBF_TEXT && i < entry->rows * entry->columns; i++)
    free(((char **)entry->data)[i]);
  free(entry->data);
  free((char *)entry->name);
}

rbf_record *rbf_record_create(void) {
  return calloc(1, sizeof(rbf_record));
}

void rbf_record_free(rbf_record *record) {
  if (!record)
    return;
  for (int i = 0; i < record->count; i++)
    free_entry(&record->entries[i]);
  free(record->entries);
  free(record);
}

rbf_status rbf_record_check(rbf_context *context, const rbf_record *record) {
  return record && !record->failed ? RBF_OK : RBF_OUT_OF_MEMORY(context);
}

static bool make_room(rbf_record *record) {
  if (record->count < record->capacity)
    return true;
  int capacity = 2 * record->capacity + 24;
  rbf_entry *entries = realloc(record->entries, capacity * sizeof *entries);
  if (entries) {
    record->entries = entries;
    record->capacity = capacity;
  }
  return entries != NULL;
}

void *rbf_record_reserve(rbf_record *record, const char *name, rbf_type type, int rank,
                         int64_t rows, int64_t columns) {
  if (!record)
    return NULL;
  rows = rank > 0 ? rows : 1;
  columns = rank > 1 ? columns : 1;
  int64_t count;
  bool sound = rows >= 0 && columns >= 0 && !__builtin_mul_overflow(rows, columns, &count);
  void *data = sound ? rbf_allocate(count, type_size(type), true) : NULL;
  char *own_name = strdup(name);
  if (!data || !own_name || !make_room(record)) {
    free(data);
    free(own_name);
    record->failed = true;
    return NULL;
  }
  rbf_entry *entry = (rbf_entry *)rbf_record_find(record, name);
  if (entry)
    free_entry(entry);
  else
    entry = &record->entries[record->count++];
  *entry = (rbf_entry){own_name, type, rank, rows, columns, data};
  return data;
}

/* For an entry that could not be completed: no reader expects a text to be NULL. */
static void drop(rbf_record *record, const char *name) {
  rbf_entry *entry = (rbf_entry *)rbf_record_find(record, name);
  free_entry(entry);
  memmove(entry, entry + 1, (record->entries + --record->count - entry) * sizeof *entry);
  record->failed = true;
}

void rbf_record_put(rbf_record *record, const rbf_entry *entry) {
  void *data = rbf_record_reserve(record, entry->name, entry->type, entry->rank, entry->rows,
                                  entry->columns);
  if (!data)
    return;
  int64_t count = (entry->rank > 0 ? entry->rows : 1) * (entry->rank > 1 ? entry->columns : 1);
  if (entry->type != RBF_TEXT && count > 0)
    memcpy(data, entry->data, count * type_size(entry->type));
  for (int64_t i = 0; entry->type == RBF_TEXT && i < count; i++) {
    const char *text = ((char **)entry->data)[i];
    ((char **)data)[i] = strdup(text ? text : "");
    if (!((char **)data)[i]) {
      drop(record, entry->name);
      return;
    }
  }
}

void rbf_record_put_real(rbf_record *record, const char *name, double value) {
  rbf_record_put(record, &(rbf_entry){name, RBF_REAL, 0, 1, 1, &value});
}

void rbf_record_put_integer(rbf_record *record, const char *name, int64_t value) {
  rbf_record_put(record, &(rbf_entry){name, RBF_INTEGER, 0, 1, 1, &value});
}

void rbf_record_put_text(rbf_record *record, const char *name, const char *text) {
  rbf_record_put(record, &(rbf_entry){name, RBF_TEXT, 0, 1, 1, &text});
}

void rbf_record_append(rbf_record *record, const char *name, const char *format, ...) {
  rbf_entry *list = (rbf_entry *)rbf_record_find(record, name);
  if (!list || list->type != RBF_TEXT || list->rank != 1) {
    if (!rbf_record_reserve(record, name, RBF_TEXT, 1, 0, 1))
      return;
    list = (rbf_entry *)rbf_record_find(record, name);
  }
  char **lines = realloc(list->data, (list->rows + 1) * sizeof *lines);
  va_list arguments;
  va_start(arguments, format);
  if (lines)
    list->data = lines;
  if (lines && vasprintf(&lines[list->rows], format, arguments) >= 0)
    list->rows++;
  else
    record->failed = true;
  va_end(arguments);
}

void rbf_record_merge(rbf_record *record, const rbf_record *source) {
  for (int i = 0; i < rbf_record_count(source); i++) {
    const rbf_entry *entry = &source->entries[i];
    if (entry->type != RBF_TEXT || strcmp(entry->name, "notices") != 0) {
      rbf_record_put(record, entry);
      continue;
    }
    for (int64_t line = 0; line < entry->rows * entry->columns; line++)
      rbf_record_append(record, entry->name, "%s", ((char **)entry->data)[line]);
  }
  if (record && source)
    record->failed |= source->failed;
}

int rbf_record_count(const rbf_record *record) {
  return record ? record->count : 0;
}

const rbf_entry *rbf_record_entry(const rbf_record *record, int index) {
  return index >= 0 && index < rbf_record_count(record) ? &record->entries[index] : NULL;
}

const rbf_entry *rbf_record_find(const rbf_record *record, const char *name) {
  for (int i = 0; i < rbf_record_count(record); i++)
    if (record->entries[i].name[0] == name[0] && strcmp(record->entries[i].name, name) == 0)
      return &record->entries[i];
  return NULL;
}

double rbf_record_number(const rbf_record *record, const char *name) {
  const rbf_entry *entry = rbf_record_find(record, name);
  if (!entry || entry->rank != 0 || entry->type == RBF_TEXT)
    return NAN;
  if (entry->type == RBF_REAL)
    return *(double *)entry->data;
  return entry->type == RBF_INTEGER ? (double)*(int64_t *)entry->data : *(int32_t *)entry->data;
}

const char *rbf_record_text(const rbf_record *record, const char *name) {
  const rbf_entry *entry = rbf_record_find(record, name);
  return entry && entry->rank == 0 && entry->type == RBF_TEXT ? *(char **)entry->data : NULL;
}
