#include "tests/unit/sge_fixture.h"

/* Splits at blanks. */
static Classified classify_line(const char *line)
{
    Words argv = {0};
    Bytes word;
    for (Bytes rest = bytes_of(line); bytes_take_word(&rest, &word);)
        words_add_bytes(&argv, word);
    Classified classified = classify_argv(&SGE_DIALECT, SON_VERSION, words_list(&argv), NULL);
    words_release(&argv);
    return classified;
}

Test(sge_classify, kinds_and_listings)
{
    static const struct {
        const char *line;
        CallKind kind;
        Listing listing;
        size_t operands;
    } cases[] = {
        {"qstat -j 4", CALL_SLICED, LISTS_NO_JOBS, 1},
        {"qstat -j 4,7,4 -xml -r", CALL_SLICED, LISTS_NO_JOBS, 3},
        {"qstat -u user2 -explain E -j 4", CALL_SLICED, LISTS_NO_JOBS, 1},
        {"qstat -j 04", CALL_WHOLE, LISTS_NO_JOBS, 1},
        {"qstat -j 4.1,5", CALL_SLICED, LISTS_NO_JOBS, 2},
        {"qstat -j 4,", CALL_WHOLE, LISTS_NO_JOBS, 1},
        {"qstat -j 4,name", CALL_WHOLE, LISTS_SOME_JOBS, 0},
        {"qstat -j *", CALL_WHOLE, LISTS_SOME_JOBS, 0},
        {"qstat -j", CALL_WHOLE, LISTS_UNREAD_JOBS, 0},
        {"qstat -j -xml", CALL_WHOLE, LISTS_UNREAD_JOBS, 0},
        {"qstat", CALL_WHOLE, LISTS_ALL_JOBS, 0},
        {"qstat -f -u *", CALL_WHOLE, LISTS_ALL_JOBS, 0},
        {"qstat -u user2,user1", CALL_WHOLE, LISTS_ALL_JOBS, 0},
        {"qstat -u user1 -xml -s psrz", CALL_WHOLE, LISTS_MY_JOBS, 0},
        {"qstat -u user1 -s a", CALL_WHOLE, LISTS_MY_JOBS, 0},
        {"qstat -u user1 -s pr", CALL_WHOLE, LISTS_SOME_JOBS, 0},
        {"qstat -u user1 -s hs", CALL_WHOLE, LISTS_SOME_JOBS, 0},
        {"qstat -u user1 -q all.q", CALL_WHOLE, LISTS_SOME_JOBS, 0},
        {"qstat -u user2", CALL_WHOLE, LISTS_SOME_JOBS, 0},
        {"qstat -f -s z", CALL_WHOLE, LISTS_UNREAD_JOBS, 0},
        {"qstat -g c", CALL_WHOLE, LISTS_NO_JOBS, 0},
        {"qhost -F -q", CALL_WHOLE, LISTS_NO_JOBS, 0},
        {"qhost -j", CALL_WHOLE, LISTS_UNREAD_JOBS, 0},
        {"qacct -j 4", CALL_SLICED, LISTS_NO_JOBS, 1},
        {"qacct -t 2 -o user1 -j 4", CALL_SLICED, LISTS_NO_JOBS, 1},
        {"qacct -j 4 -t 1-3", CALL_WHOLE, LISTS_NO_JOBS, 1},
        {"qacct -j 4 -t 1 -t 2", CALL_WHOLE, LISTS_NO_JOBS, 1},
        {"qacct -j 4 -d 1", CALL_WHOLE, LISTS_NO_JOBS, 1},
        {"qacct -o -j 4", CALL_WHOLE, LISTS_NO_JOBS, 1},
        {"qacct -j 2,1", CALL_WHOLE, LISTS_NO_JOBS, 1},
        {"qacct -j name", CALL_WHOLE, LISTS_SOME_JOBS, 0},
        {"qacct -o user1 -d 1 -j", CALL_WHOLE, LISTS_UNREAD_JOBS, 0},
        {"qacct -o", CALL_WHOLE, LISTS_NO_JOBS, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified got = classify_line(cases[i].line);
        cr_expect_eq(got.call.kind, cases[i].kind, "kind of %s", cases[i].line);
        cr_expect_eq(got.call.listing, cases[i].listing, "listing of %s", cases[i].line);
        cr_expect_eq(got.call.operand_count, cases[i].operands, "operands of %s", cases[i].line);
        classified_release(&got);
    }
}

static void expect_kind(const char *const *lines, CallKind kind)
{
    for (; *lines; lines++) {
        Classified got = classify_line(*lines);
        cr_expect_eq(got.call.kind, kind, "%s", *lines);
        classified_release(&got);
    }
}

Test(sge_classify, what_is_not_understood_is_passed_on)
{
    expect_kind(ARGV("qstat 4", "qstat -j 4 7", "qstat -j 4 -j 7", "qstat -j -1", "qstat -j 0", "qstat -j +4",
                     "qstat -j 4294967298", "qstat -j 4,,5", "qstat -fj 4", "qstat -u", "qstat -fmt json",
                     "qacct -f - -j 4", "qacct accounting", "qacct -j 0", "qhost -z"),
                CALL_PASS);
    expect_kind(ARGV("qstat -help", "qacct -help", "qhost -help", "qstat --version"), CALL_FREE);
}

Test(sge_classify, only_accounting_reads_files)
{
    static const struct {
        const char *line;
        bool reads_files;
    } cases[] = {
        {"qacct -j 4", true}, {"qacct -f x", true}, {"qacct -l h_rt=1", false}, {"qstat -j 4", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified got = classify_line(cases[i].line);
        cr_expect_eq(got.call.reads_files, cases[i].reads_files, "%s", cases[i].line);
        classified_release(&got);
    }
}

static void expect_bulk(Classified classified, const char *const *expected)
{
    JobKeys keys = {0};
    keys_add(&keys, job_plain(4));
    keys_add(&keys, job_plain(9));
    Words argv = bulk_argv(&classified, 0, &keys);
    cr_expect(words_are(&argv, expected), "bulk command of %s", classified.argv.items[0]);
    words_release(&argv);
    keys_release(&keys);
    classified_release(&classified);
}

Test(sge_classify, bulk_commands_keep_the_format_and_widen_the_selector)
{
    expect_bulk(SGE_CALL("qstat", "-r", "-j", "4", "-xml"), ARGV("qstat", "-r", "-xml", "-j", "4,9"));
    expect_bulk(SGE_CALL("qacct", "-j", "4", "-t", "2", "-o", "me"),
                ARGV("qacct", "-o", "me", "-f", "-", "-j", "*"));
    expect_bulk(SGE_CALL_OF(OCS_VERSION, "qacct", "-j", "4"), ARGV("qacct", "-f", "/dev/stdin", "-j", "*"));
}

static void expect_numbers(JobKeys *keys, const char *expected, const char *label)
{
    Words list = {0};
    add_number_list(&list, keys->items, keys->count);
    cr_expect_str_eq(list.items[0], expected, "%s gave %s", label, list.items[0]);
    words_release(&list);
    keys_release(keys);
}

Test(sge_changes, submitted_ids)
{
    static const char *const cases[][2] = {
        {"Your job 12 (\"a\") has been submitted\n", "12"},
        {"site notice\nYour job-array 13.1-4:1 (\"a\") has been submitted\n", "13"},
        {"Your job 12 (\"a", "12"},
        {"Your job 12", ""},
        {"12\n13.2-20:3\n14", "12,13"},
        {"12.server\n12[].server\n3 jobs wait\n", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        JobKeys keys = {0};
        SGE_DIALECT.submitted_jobs("qsub", bytes_of(cases[i][0]), &keys);
        expect_numbers(&keys, cases[i][1], cases[i][0]);
    }
}

Test(sge_changes, the_output_of_an_interactive_job_is_not_an_id)
{
    JobKeys keys = {0};
    SGE_DIALECT.submitted_jobs("qrsh", bytes_of("Your job 169 (\"nproc\") has been submitted\n64\n"), &keys);
    expect_numbers(&keys, "169", "qrsh");
}

Test(sge_changes, named_jobs_or_unclear)
{
    static const char *const cases[][2] = {
        {"qdel 4", "4"},
        {"qdel -f 4,5.1-3 6 -t 2", "4,5,6"},
        {"qhold -h u 4", "4"},
        {"qalter -p -5 -N name -pe smp 2 -r y 4", "4"},
        {"qmod -f -sj 4.2 -r 5", "4,5"},
        {"qdel -u user1", NULL},
        {"qdel name 4", NULL},
        {"qdel all", NULL},
        {"qdel 04", NULL},
        {"qalter -newer 1 4", NULL},
        {"qmod -s all.q", NULL},
        {"qmod -sq 4", NULL},
        {"qrls", NULL},
        {"qrdel 4", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified change = classify_line(cases[i][0]);
        JobKeys keys = {0};
        cr_expect_eq(SGE_DIALECT.changed_jobs(&change.invocation, &keys), !!cases[i][1], "%s", cases[i][0]);
        if (cases[i][1])
            expect_numbers(&keys, cases[i][1], cases[i][0]);
        keys_release(&keys);
        classified_release(&change);
    }
}

Test(sge_product, recognised_by_the_version_atop_the_usage)
{
    Recording recording = recording_load("sge/empty.jsonl");
    Output probe = recorded_output(&recording, ARGV("qstat", "--version"));
    Buffer version = {0};
    cr_expect(SGE_DIALECT.recognise(probe.out, probe.err, probe.status, &version));
    expect_bytes(buffer_bytes(&version), SON_VERSION);
    for (const char *const *name =
             ARGV(UNIVA_VERSION, "AGE 8.7.2", OCS_VERSION, "GCS 9.1.0", "OGS/GE 2011.11p1");
         *name; name++) {
        char *usage = formatted("%s\nusage: qstat [options]\n", *name);
        cr_expect(SGE_DIALECT.recognise((Bytes){0}, bytes_of(usage), 1, &version));
        expect_bytes(buffer_bytes(&version), *name);
        free(usage);
    }
    cr_expect_not(SGE_DIALECT.recognise(bytes_of("pbs_version = 23.06\n"), (Bytes){0}, 0, &version));
    cr_expect_not(SGE_DIALECT.recognise((Bytes){0}, bytes_of("usage: qstat [-f]\n"), 2, &version));
    buffer_release(&version);
    recording_release(&recording);
}

Test(sge_product, ids_as_users_type_them)
{
    cr_expect_eq(SGE_DIALECT.parse_id(bytes_of("12")), job_plain(12));
    cr_expect_eq(SGE_DIALECT.parse_id(bytes_of("12.3")), job_task(12, 3));
    for (const char *const *id = ARGV("", "0", "12.", "12.0", "12.1-3", "name", "12 "); *id; id++)
        cr_expect_eq(SGE_DIALECT.parse_id(bytes_of(*id)), JOB_NONE, "%s", *id);
}
