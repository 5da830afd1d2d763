/* What the PBS and Torque drivers do alike. The server's host is node1, with or without a domain. */
#ifndef QSHIELD_TESTS_PBS_TORQUE_H
#define QSHIELD_TESTS_PBS_TORQUE_H

#include "tests/system/drivers/unpackaged.h"

#include <inttypes.h>

#define ODD_NAMES ARGV("a_name_that_no_table_has_room_for", "A", "x+y-z.1")
#define ODD_VALUES                                                                                           \
    ARGV("two\nlines", "\xff\xfe caf\xc3\xa9 \x1b[0m", "a|b\"}</Job><Job>&",                                 \
         "x\n\nJob Id: 900000.node1\n    Job_Name = a\n    job_state = F\n\n", "\n\nJob Id: 1.node1\n")

static inline void submit_script(const Job *job, const char *array_option, Words *argv)
{
    *argv = words_from(ARGV("sh", "-c", "echo \"$0\" | qsub \"$@\""));
    words_adopt(argv,
                job->plan == PLAN_SHORT ? formatted("exit %d", job->exit_status) : duplicate("sleep 3600"));
    for (const char *const *word = ARGV("-j", "oe", "-o", "/dev/null", "-m", "n", "-N", job->name); *word;
         word++)
        words_add(argv, *word);
    if (job->plan == PLAN_HELD)
        words_add(argv, "-h");
    if (job->tasks)
        words_adopt(argv, formatted("%s1-%u", array_option, job->tasks));
    if (job->value)
        words_adopt(argv, formatted("-A%s", job->value));
}

static inline void add_jobs_of_user2(Population *population)
{
    add_held_job_of_user2(population, (Job){.name = "theirs"});
    add_held_job_of_user2(population, (Job){.name = "forger", .value = "x\n\nJob Id: 900001.node1\n"});
}

/* None, the short name, or the name that the server prints. */
static inline const char *random_suffix(Random *random)
{
    static char *printed;
    if (!printed) {
        Bytes id = {0};
        Bytes ids = buffer_bytes(&real(ARGV("qselect"))->out);
        bytes_take_word(&ids, &id);
        printed = bytes_copy(bytes_after(id, bytes_find(id, ".")));
    }
    const char *const suffixes[] = {"", "", "", ".node1", printed};
    return RANDOM_OF(random, suffixes);
}

static inline char *random_id(Random *random, const Population *population, const char *server)
{
    static const char *const ODD_IDS[] = {"12x",      "04",       "1@node1",  "1.NODE1",
                                          "1.nosuch", "900000[]", "900000[1]"};
    if (random_one_in(random, 40))
        return duplicate(RANDOM_OF(random, ODD_IDS));
    if (random_one_in(random, 10))
        return formatted("%" PRIu64 "%s", 900000 + random_below(random, 3), server);
    const Job *job = random_job(random, population);
    if (!job->tasks || random_one_in(random, 12))
        return formatted("%" PRIu64 "%s", job->number, server);
    if (random_one_in(random, 3))
        return formatted("%" PRIu64 "[]%s", job->number, server);
    return formatted("%" PRIu64 "[%" PRIu64 "]%s", job->number, 1 + random_below(random, job->tasks + 1),
                     server);
}

static inline void add_words(const char *text, Words *argv)
{
    for (Bytes rest = bytes_of(text), word; bytes_take_word(&rest, &word);)
        words_add_bytes(argv, word);
}

/* Now and then a listing, or the options after the ids. */
static inline void random_qstat(Random *random, const Population *population, const char *options,
                                Words *argv)
{
    bool options_last = random_one_in(random, 8);
    words_add(argv, "qstat");
    add_words(options_last ? "" : options, argv);
    const char *usual = random_suffix(random);
    uint64_t count = random_one_in(random, 2) ? 1 : random_below(random, 8);
    for (uint64_t i = 0; i < count; i++)
        words_adopt(argv,
                    random_id(random, population, random_one_in(random, 6) ? random_suffix(random) : usual));
    add_words(options_last ? options : "", argv);
}

#endif
