/* What the tests of the PBS and Torque dialects do alike. */
#ifndef QSHIELD_TESTS_PBS_TORQUE_REPLAY_H
#define QSHIELD_TESTS_PBS_TORQUE_REPLAY_H

#include "tests/support/expect.h"
#include "tests/support/replay.h"

/* `dialect`, with a cache that knows every job asked about to have been the user's. One at a time. */
const Dialect *knowing_every_job(const Dialect *dialect);

/* Arguments are separated by single blanks. */
Classified classify_line(const Dialect *dialect, const char *line);
const Recorded *recorded_line(const Recording *recording, const char *line);

/* Serves `line` from a bulk output that covered `keys` (NULL for all). The answer is for `2>&1` too. */
Assembly serve_line(const Dialect *dialect, const char *line, const JobKeys *keys, Output bulk,
                    Answer *answer);
Verdict verdict_on_bulk(const Dialect *dialect, const char *line, unsigned variant, Output bulk);
void expect_bulk_line(const Dialect *dialect, const char *line, unsigned variant, const char *expected);
/* `shown` has a letter for each job from 0 on: live, ended, absent, omitted or unsure. */
void expect_judged(const Dialect *dialect, const Recorded *recorded, const char *shown);

/* Serves a recorded call from `bulk`, and expects the recorded bytes. False if it is not sliced. */
bool expect_slice(const Classified *call, const Recorded *recorded, Output bulk);
/* Expects that no proper prefix of a bulk output gives a wrong piece, even with status 0. */
void expect_no_partial_piece(const Dialect *dialect, const char *line, Output bulk);

#endif
