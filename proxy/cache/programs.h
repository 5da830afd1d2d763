/* The schedulers' programs on a PATH, by which REST and the commands about jobs find their clusters. */
#ifndef QSHIELD_CACHE_PROGRAMS_H
#define QSHIELD_CACHE_PROGRAMS_H

#include "proxy/cache/model/request.h"
#include "proxy/cache/model/sources.h"

/* Each of DIALECTS names a program; these are the ones on PATH, each once. {0} is valid. */
typedef struct {
    Request *items[MOST_SOURCES];
    size_t count;
} Programs;

/* It may block. */
void programs_search(Programs *found, const char *const *environment);
void programs_release(Programs *programs);
Request *program_named(const Programs *programs, const char *name);
/* Says why none of them is of a scheduler that qshield knows. */
void programs_describe_absence(const Programs *programs, char *problem, size_t size);

#endif
