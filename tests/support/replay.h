/*
 * Drives a dialect in memory, as the cache does. Output reaches it line by line, in memory that is freed at
 * the next line, so that AddressSanitizer finds a pointer that was kept too long.
 *
 *   Classified call = classify_recorded(dialect, "SGE 8.1.9", single);
 *   Cut cut = cut_output(&call, 0, NULL, bulk->output);
 *   Answer answer = {0};
 *   cr_assert_eq(assemble_from(&call, &cut, &answer), ASSEMBLED);
 *   expect_output(single->output, answer_output(&answer), single->label);   (tests/support/expect.h)
 */
#ifndef QSHIELD_TESTS_REPLAY_H
#define QSHIELD_TESTS_REPLAY_H

#include "proxy/dialects/dialect.h"
#include "tests/support/recording.h"

typedef struct {
    const Dialect *dialect;
    Invocation invocation;
    Call call;
    Words argv;
    Words environment;
} Classified;

/* As user1, whose home is /nonexistent. `environment` may be NULL. `version` is borrowed. */
Classified classify_argv(const Dialect *dialect, const char *version, const char *const *argv,
                         const char *const *environment);
/* With the recorded user, which is borrowed, and variables. */
Classified classify_recorded(const Dialect *dialect, const char *version, const Recorded *recorded);
/* Whether the cache would serve both from one view. */
bool same_view(const Classified *a, const Classified *b);
/* The operands' keys, sorted, each once. */
JobKeys operand_keys(const Classified *classified);
/* The whole argv of the bulk command for sorted `keys`, which may be NULL. */
Words bulk_argv(const Classified *classified, unsigned variant, const JobKeys *keys);
void classified_release(Classified *classified);

typedef struct {
    JobKey job;
    Presence presence;
} Showing;

typedef struct {
    Judging judging; /* holds the lifetime */
    Verdict verdict;
    Showing *shown;
    size_t count;
    size_t capacity;
} Judged;

Judged judge_output(const Classified *classified, Output output);
/* What was last reported of `job`; SHOWN_UNSURE if nothing was. */
Presence judged_presence(const Judged *judged, JobKey job);
void judged_release(Judged *judged);

typedef struct {
    Cutting cutting; /* holds header, footer and record count */
    Verdict verdict;
    unsigned variant;
    Piece *pieces; /* in the order of the output */
    size_t count;
    size_t capacity;
    JobKeys suspects; /* sorted */
    bool covers_all;
    JobKeys covered;
    Scope scope;
    const bool *was_mine; /* for the caller to set; passed on in the Selection */
} Cut;

/* `keys` are the sorted keys that the bulk command covered; NULL stands for every key. */
Cut cut_output(const Classified *classified, unsigned variant, const JobKeys *keys, Output output);
/*
 * Selects the call's pieces and assembles them into `answer`, whose `streams` the caller may have set.
 * NOT_SLICEABLE also stands for what the cache would not slice: a cut that is not data, an operand that is
 * suspect or not covered, and in SCOPE_IDS any suspect at all.
 */
Assembly assemble_from(const Classified *classified, const Cut *cut, Answer *answer);
Output answer_output(const Answer *answer);
void cut_release(Cut *cut);

typedef struct {
    JobSink sink;
    Verdict verdict;
    JobInfo *jobs; /* in the order of first report; a later report replaces an earlier one */
    size_t count;
    size_t capacity;
} Collected;

/* These read only the dialect, user, version and environment of `classified`. */
Collected collect_job_list(const Classified *classified, unsigned variant, Output output);
Collected collect_watch(const Classified *classified, unsigned variant, Output output);
Collected collect_outcomes(const Classified *classified, Output output);
Collected collect_details(const Classified *classified, Output output);
Verdict collect_counts(const Classified *classified, Output output, JobCounts *counts);
/* NULL if it was not reported. */
const JobInfo *collected_job(const Collected *collected, JobKey key);
void collected_release(Collected *collected);

#endif
