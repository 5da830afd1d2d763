/* The value of `bjobs -o`: `field[:width] ... [delimiter='c']`. A table's header reads the same way. */
#ifndef QSHIELD_DIALECTS_LSF_FORMAT_H
#define QSHIELD_DIALECTS_LSF_FORMAT_H

#include "common/bytes.h"

/* The fields that tell which job a row is about, and how it stands. */
typedef enum { FIELD_ID, FIELD_INDEX, FIELD_STATE, FIELD_NAME } KeyField;
enum { KEY_FIELD_COUNT = FIELD_NAME + 1 };

extern const char *const LSF_KEY_FIELD_NAMES[KEY_FIELD_COUNT];

typedef struct {
    bool understood;
    char delimiter; /* a blank unless one is given */
    size_t field_count;
    bool has[KEY_FIELD_COUNT];
    /* Counts from 1. It is 0 for a field that is missing, or follows one that may hold the delimiter. */
    size_t column[KEY_FIELD_COUNT];
    bool key_has_width;
    bool has_pids;
} LsfFormat;

LsfFormat lsf_format(Bytes text);
/* Whether `name` is that field's, in any letter case. */
bool lsf_field_is(Bytes name, KeyField field);
/* That field's text in a row, trimmed; empty if it cannot be told. */
Bytes lsf_column(const LsfFormat *format, KeyField field, Bytes row);

#endif
