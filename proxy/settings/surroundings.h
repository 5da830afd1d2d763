/* What the environment that qshield started in says about the user, and whether root may believe it. */
#ifndef QSHIELD_SETTINGS_SURROUNDINGS_H
#define QSHIELD_SETTINGS_SURROUNDINGS_H

#include "proxy/settings/fields.h"

#include <sys/types.h>

typedef struct {
    uid_t user;
    char *home;       /* NULL for none */
    char *own_file;   /* likewise */
    bool is_borrowed; /* root has the environment of the user who ran sudo or su */
    bool in_batch_job;
} Surroundings;

Surroundings surroundings_of(uid_t user, const char *const *environment);
void surroundings_release(Surroundings *surroundings);

/* Returns a caller's environment, or NULL if root must not take settings from it. Reads no file. */
const char *const *trusted_environment(const Surroundings *surroundings, const char *const *environment);
/* Replaces a leading `~`. With no home, or too long a path, the folder becomes empty. */
void expand_home(const Surroundings *surroundings, char folder[SETTING_TEXT_SIZE]);

#endif
