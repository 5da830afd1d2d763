/*
 * Which jobs were asked about lately, so that bulk commands leave out the rest. A hit writes nothing to the
 * store. The loop notes and workers read; an error either way costs only a larger query or a miss.
 */
#ifndef QSHIELD_VIEWS_ASKED_H
#define QSHIELD_VIEWS_ASKED_H

#include "common/job.h"
#include "proxy/settings/settings.h"

typedef struct Asked Asked;

Asked *asked_open(void);
void asked_close(Asked *asked);

/* A job counts as asked about for at least this long. */
Duration asked_horizon(const Settings *settings);
/* Forgets the older half, once in each horizon. */
void asked_advance(Asked *asked, const Settings *settings, Moment now);
void asked_note(Asked *asked, uint64_t view, JobKey key);
bool asked_lately(const Asked *asked, uint64_t view, JobKey key);

#endif
