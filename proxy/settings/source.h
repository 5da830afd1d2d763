/* A settings file as it was last read. */
#ifndef QSHIELD_SETTINGS_SOURCE_H
#define QSHIELD_SETTINGS_SOURCE_H

#include "proxy/settings/file.h"

/* {0} is valid. */
typedef struct {
    const char *path; /* NULL for none */
    uint64_t stamp;   /* of what stat last said */
    Entries entries;
    Words problems;
} Source;

/* It changes when the file does. */
uint64_t file_stamp(const char *path);
/*
 * Reads the user's file, unless it is as in `before`. A home may hang, so after a second this returns a copy
 * of `before`, and does so at once until the home answers.
 */
Source own_source_read(const char *path, uid_t owner, const Source *before);
void source_release(Source *source);

#endif
