/*
 * The recordings are of Slurm 22.05.8, and those in 26.05/ of 26.05.3. Most are of these jobs:
 *
 *   1 completed, 2 failed, 3 cancelled, 4 suspended, 5 held, 6 waiting for its time, 7 and 8 oddly named,
 *   9 a held array, 10 in a hidden partition, 11 and 12 heterogeneous, 13 an array and 14 a job that were
 *   cancelled while held, 15 an ended array (17 is 15_1), 16 a busy one (18 is 16_1, requeued; 19 and 22
 *   are suspended), 20 and 21 user2's. The name of 7 imitates a record of 5, and the comment of 20 one of 6.
 */
#ifndef QSHIELD_TESTS_SLURM_SUPPORT_H
#define QSHIELD_TESTS_SLURM_SUPPORT_H

#include "common/memory.h"
#include "proxy/dialects/slurm/delimiter.h"
#include "proxy/dialects/slurm/slurm.h"
#include "tests/support/expect.h"
#include "tests/support/replay.h"

#include <string.h>

#define SLURM_VERSION "Slurm 22.05.8"
#define SLURM_NEW_VERSION "Slurm 26.05.3"

static inline void use_our_delimiter(Bytes text)
{
    static const char RECORDED[] = "@0123456789abcdef";
    for (size_t at; (at = bytes_find(text, RECORDED)) < text.size; text = bytes_after(text, at + 1))
        memcpy((char *)text.data + at, slurm_delimiter(), sizeof RECORDED - 1);
}

/* With our delimiter for each "|", for the caller to free. */
static inline char *slurm_delimited(const char *text)
{
    Buffer result = {0};
    for (; *text; text++)
        buffer_add(&result, *text == '|' ? bytes_of(slurm_delimiter()) : (Bytes){text, 1});
    return result.data;
}

static inline Recording slurm_recording(const char *name)
{
    Recording recording = recording_load(name);
    for (size_t i = 0; i < recording.count; i++) {
        use_our_delimiter(recording.calls[i].output.out);
        for (size_t word = 0; word < recording.calls[i].argv.count; word++)
            use_our_delimiter(bytes_of(recording.calls[i].argv.items[word]));
        for (size_t entry = 0; entry < recording.calls[i].environment.count; entry++)
            use_our_delimiter(bytes_of(recording.calls[i].environment.items[entry]));
    }
    return recording;
}

static inline const char *slurm_version_of(const char *recording)
{
    return strstr(recording, "26.05") ? SLURM_NEW_VERSION : SLURM_VERSION;
}

static inline Classified slurm_call(const char *const *argv)
{
    return classify_argv(&SLURM_DIALECT, SLURM_VERSION, argv, NULL);
}

/* What sacct's bulk commands were recorded for. */
static inline JobKeys slurm_recorded_keys(void)
{
    JobKeys keys = {0};
    for (uint64_t number = 1; number <= 30; number++)
        keys_add(&keys, job_plain(number));
    keys_add(&keys, job_plain(999));
    return keys;
}

/* The recorded output of the very command that the dialect builds for `call`. */
static inline Output slurm_bulk_output(const Recording *recording, const Classified *call)
{
    bool takes_one_array = call->call.scope == SCOPE_IDS && strcmp(call->invocation.command, "scontrol") == 0;
    JobKeys keys = takes_one_array ? operand_keys(call) : slurm_recorded_keys();
    Words argv = bulk_argv(call, 0, &keys);
    const Recorded *found = recording->calls;
    while (found < recording->calls + recording->count &&
           !(words_are(&found->argv, words_list(&argv)) &&
             words_are(&found->environment,
                       takes_one_array ? ARGV("SLURM_BITSTR_LEN=0") : words_list(&call->environment))))
        found++;
    cr_assert_lt(found, recording->calls + recording->count, "not recorded: %s", words_joined(&argv));
    words_release(&argv);
    keys_release(&keys);
    return found->output;
}

#endif
