/* One settings file, read and checked. */
#ifndef QSHIELD_SETTINGS_FILE_H
#define QSHIELD_SETTINGS_FILE_H

#include "proxy/settings/table.h"

#include <sys/types.h>

/* Weakest first. */
typedef enum { SECTION_DEFAULTS, SECTION_SERVICE, SECTION_LIMITS, SECTION_GROUP, SECTION_USER } SectionKind;

/* A line whose value setting_parse accepts. */
typedef struct {
    const Setting *setting;
    char *value;
    SectionKind section;
    char *whom; /* the group or user; else empty */
    unsigned line;
} Entry;

/* {0} is valid. */
typedef struct {
    Entry *items;
    size_t count;
    size_t capacity;
} Entries;

typedef enum { FILE_OF_SITE, FILE_OF_USER } FileRole;
typedef enum { FILE_GOOD, FILE_ABSENT, FILE_BROKEN, FILE_UNTRUSTED } FileVerdict;

#define ANY_OWNER ((uid_t)-1)

/*
 * Adds the good lines to `entries` and the others to `problems`, as "PATH:LINE: cause". A file that `owner`
 * does not own, or that others can write, is not read.
 */
FileVerdict settings_file_read(const char *path, FileRole role, uid_t owner, Entries *entries,
                               Words *problems);
void entries_copy(Entries *entries, const Entries *more);
/* Drops the others. */
void entries_keep(Entries *entries, bool (*is_wanted)(const Entry *entry));
void entries_release(Entries *entries);

#endif
