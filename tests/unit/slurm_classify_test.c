/* How calls are handled, and which jobs submits and changes name. */
#include "tests/unit/slurm_support.h"

#include <inttypes.h>

/* A command line without quoting, after any NAME=VALUE words in capitals. */
static Classified typed_in(const char *version, const char *line)
{
    Words argv = {0};
    Words environment = {0};
    Bytes word;
    for (Bytes rest = bytes_of(line); bytes_take_word(&rest, &word);)
        words_add_bytes(!argv.count && bytes_has(word, "=") ? &environment : &argv, word);
    Classified call = classify_argv(&SLURM_DIALECT, version, words_list(&argv), words_list(&environment));
    words_release(&argv);
    words_release(&environment);
    return call;
}

static Classified typed(const char *line)
{
    return typed_in(SLURM_VERSION, line);
}

static void expect_kind(CallKind kind, const char *const *lines)
{
    for (; *lines; lines++) {
        Classified call = typed(*lines);
        cr_expect_eq(call.call.kind, kind, "%s: kind %d", *lines, call.call.kind);
        classified_release(&call);
    }
}

Test(slurm_classify, sliced)
{
    expect_kind(CALL_SLICED, ARGV("squeue -hj5", "squeue -j -o %i 5", "squeue --jo 5,6_2 --noh --form=%T",
                                  "squeue -u user1 -t pd,Running -j 5", "SQUEUE_USERS=user1 squeue -j 5",
                                  "sacct -nXPj5 --form=state", "sacct -j 5 -j 6 -s CD -S now-1days",
                                  "scontrol show jobid -dd 5", "scontrol SHO J=5_2"));
}

Test(slurm_classify, cached_whole)
{
    expect_kind(CALL_WHOLE,
                ARGV("squeue", "squeue -j", "squeue -j 5 -o %all", "squeue -j 5 --only-job-state",
                     "squeue -j 5 -M a,b", "SLURM_CLUSTERS=all squeue -j 5", "squeue -j 5 --json=v0.0.40",
                     "squeue -j 5 -u user2", "SQUEUE_PARTITION=a squeue -j 5", "squeue -j 5 -t NEW",
                     "squeue -Pj5", "squeue -s 5.0", "squeue -j 5+1", "sacct", "sacct -lj5",
                     "sacct -j 5.batch", "sacct -j 5 -M all", "sacct -j 5 --json", "scontrol show job",
                     "scontrol show job 5+1", "scontrol --federation show job 5", "scontrol show conf",
                     "scontrol show partitionname=a", "sinfo", "sinfo -hNo %N --summ"));
}

Test(slurm_classify, passed_on)
{
    expect_kind(CALL_PASS,
                ARGV("squeue -i5", "squeue --it=1 -j 5", "squeue --j 5", "squeue --new", "squeue 5",
                     "squeue -j 5 -j 8", "squeue -j 05", "squeue -j 5,", "squeue -j 0", "squeue -j abc",
                     "squeue -j 4294967301", "squeue -l -o %i", "POSIXLY_CORRECT=1 squeue -j 5 -h",
                     "sacct -j 0", "sacct 5", "sacct -f log", "sacct -Bj5", "scontrol ping",
                     "scontrol show job 5 6", "scontrol show job 5,6", "scontrol show slurmd",
                     "scontrol show", "scontrol token", "scontrol getaddrs n1", "scontrol getent n1",
                     "sinfo -i1", "sinfo --new"));
}

Test(slurm_classify, free_calls_and_changes)
{
    expect_kind(CALL_FREE,
                ARGV("squeue -V", "squeue --help", "sacct -e", "sinfo --usage", "scontrol --version",
                     "scontrol errnumstr 2017", "scontrol show hostnames n[1-4]"));
    expect_kind(CALL_CHANGE, ARGV("scontrol", "scontrol hold s", "scontrol u jobid=5 comment=x show",
                                  "scontrol notify 5 show", "scontrol shutdown s"));
}

Test(slurm_classify, newer_forms_are_sliced_where_the_release_has_them)
{
    const struct {
        const char *version;
        const char *line;
        CallKind kind;
    } cases[] = {
        {"Slurm 23.11.5", "squeue --only-job-state -j 5", CALL_WHOLE},
        {"Slurm 23.11.10", "squeue --only-job-state -j 5", CALL_SLICED},
        {SLURM_NEW_VERSION, "squeue --only-job-state -j 5,6", CALL_WHOLE},
        {SLURM_NEW_VERSION, "squeue --only-job-state --me -j 5", CALL_WHOLE},
        {SLURM_NEW_VERSION, "squeue --only-job-state --json -j 5", CALL_WHOLE},
        {SLURM_NEW_VERSION, "squeue --json=v0.0.44 -j 5", CALL_SLICED},
        {SLURM_NEW_VERSION, "squeue --json=list -j 5", CALL_WHOLE},
        {SLURM_NEW_VERSION, "SLURM_JSON=compact sacct --json -j 5", CALL_WHOLE},
        {SLURM_NEW_VERSION, "scontrol --json show job 5_1", CALL_WHOLE},
        {SLURM_NEW_VERSION, "squeue -j 5 -t expediting", CALL_WHOLE},
        {"Slurm behind a wrapper", "scontrol show job 5_1", CALL_WHOLE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified call = typed_in(cases[i].version, cases[i].line);
        cr_expect_eq(call.call.kind, cases[i].kind, "%s", cases[i].line);
        classified_release(&call);
    }
}

Test(slurm_classify, a_named_cluster_keeps_its_operands)
{
    const char *const *lines =
        ARGV("squeue -M lab -j 5", "sacct --clusters=lab -j 5", "scontrol -Mlab show job 5");
    for (; *lines; lines++) {
        Classified call = typed(*lines);
        expect_bytes(call.call.cluster, "lab");
        cr_expect(call.call.operand_count == 1 && call.call.kind == CALL_SLICED, "%s", *lines);
        cr_expect_eq(call.call.accounting, bytes_starts(bytes_of(*lines), "sacct"));
        classified_release(&call);
    }
}

static Tariff tariff_of(const char *version, const char *user, const char *line, QueryKind kind)
{
    Classified call = typed_in(version, line);
    call.invocation.user = user;
    Tariff tariff = SLURM_DIALECT.tariff(&call.invocation, kind <= QUERY_BULK ? &call.call : NULL, kind);
    classified_release(&call);
    return tariff;
}

Test(slurm_classify, tariffs_name_what_the_server_loads)
{
    const struct {
        const char *user;
        const char *line;
        QueryKind kind;
        Scope loads;
    } cases[] = {
        {"user1", "squeue -j 5", QUERY_OWN, SCOPE_IDS},
        {"user1", "squeue -j 5,6", QUERY_OWN, SCOPE_CLUSTER},
        {"user1", "squeue --me -j 5,6", QUERY_OWN, SCOPE_USER},
        {"user1", "squeue -p main", QUERY_OWN, SCOPE_CLUSTER},
        {"root", "squeue --me", QUERY_OWN, SCOPE_CLUSTER},
        {"user1", "squeue -j 5", QUERY_BULK, SCOPE_USER},
        {"root", "squeue -j 5", QUERY_BULK, SCOPE_CLUSTER},
        {"user1", "scontrol show job 5", QUERY_BULK, SCOPE_CLUSTER},
        {"user1", "scontrol show job 5_1", QUERY_BULK, SCOPE_IDS},
        {"user1", "sacct -j 5", QUERY_BULK, SCOPE_IDS},
        {"user1", "sacct -a", QUERY_OWN, SCOPE_CLUSTER},
        {"user1", "squeue", QUERY_JOB_LIST, SCOPE_USER},
        {"user1", "squeue", QUERY_WATCH, SCOPE_CLUSTER},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(tariff_of(SLURM_VERSION, cases[i].user, cases[i].line, cases[i].kind).loads,
                     cases[i].loads, "case %zu", i);
    cr_expect_eq(tariff_of(SLURM_NEW_VERSION, "user1", "squeue", QUERY_WATCH).loads, SCOPE_IDS);
    cr_expect_eq(tariff_of(SLURM_VERSION, "user1", "sinfo", QUERY_OWN).per_job, 0);
    cr_expect_gt(tariff_of(SLURM_VERSION, "user1", "sacct -j 5", QUERY_OWN).per_job,
                 5 * tariff_of(SLURM_VERSION, "user1", "sacct -Xj 5", QUERY_OWN).per_job);
}

static bool share_view(const char *first, const char *second)
{
    Classified a = typed(first);
    Classified b = typed(second);
    bool shared = same_view(&a, &b);
    classified_release(&a);
    classified_release(&b);
    return shared;
}

Test(slurm_classify, one_view_for_each_format)
{
    cr_expect(share_view("squeue -j 5", "squeue --noheader --me -t all --job=6,7"));
    cr_expect(share_view("sacct -P -b -j 5 -n", "sacct --parsable2 -o jobid,state,exitcode -j 6_1"));
    cr_expect(share_view("scontrol -o show job 5", "scontrol -a sho jobid=6 --oneliner"));
    cr_expect_not(share_view("squeue -j 5", "squeue -j 5 -o %i"));
    cr_expect_not(share_view("sacct -P -j 5", "sacct -p -j 5"));
    cr_expect_not(share_view("sacct -j 5", "sacct -X -j 5"));
}

static void expect_listing(Listing listing, const char *const *lines)
{
    for (; *lines; lines++) {
        Classified call = typed(*lines);
        cr_expect(call.call.listing == listing && !call.call.operand_count, "%s: %d", *lines,
                  call.call.listing);
        classified_release(&call);
    }
}

Test(slurm_classify, listings)
{
    expect_listing(LISTS_MY_JOBS, ARGV("squeue --me", "squeue --user=user1 --format=%i,%T --state=all"));
    expect_listing(LISTS_ALL_JOBS, ARGV("squeue", "squeue --me -o %i|%j", "scontrol show job"));
    expect_listing(LISTS_SOME_JOBS, ARGV("squeue --me -t R", "squeue -u user2", "squeue -p a", "sacct -b"));
    expect_listing(LISTS_UNREAD_JOBS,
                   ARGV("squeue -o %T,%i", "squeue -o %4i", "squeue -o %i%D", "squeue -o %A", "squeue --json",
                        "squeue -M a,b -j 5", "sacct -o jobid%4", "sacct -L -j 5", "scontrol show step"));
    expect_listing(LISTS_NO_JOBS, ARGV("sinfo", "scontrol show config"));
}

Test(slurm_classify, a_jobs_own_variables_split_no_view)
{
    const char *const *own = ARGV("SLURM_JOB_ID", "SLURM_JOBID", "SLURM_ARRAY_TASK_ID", "SLURM_NODELIST",
                                  "SLURM_CLUSTER_NAME", "SLURM_SUBMIT_DIR", "SLURMD_NODENAME");
    for (; *own; own++)
        for (const char *const *pattern = SLURM_DIALECT.output_variables; *pattern; pattern++)
            cr_expect_neq(strncmp(*own, *pattern, strcspn(*pattern, "*")), 0, "%s fits %s", *own, *pattern);
}

static void expect_numbers(JobKeys *keys, const char *expected, const char *label)
{
    Buffer numbers = {0};
    for (size_t i = 0; i < keys->count; i++)
        buffer_printf(&numbers, "%s%" PRIu64, i ? " " : "", job_number(keys->items[i]));
    cr_expect_str_eq(buffer_text(&numbers), expected, "%s: %s", label, buffer_text(&numbers));
    buffer_release(&numbers);
    keys_release(keys);
}

Test(slurm_classify, submitted_jobs)
{
    const char *const cases[][2] = {
        {"Submitted batch job 12\n", "12"},
        {"12\n", "12"},
        {"quota 80%\n12\n", "12"},
        {"Submitted batch job 12", ""},
        {"3 jobs left\n", ""},
        {"12;other\n", ""},
        {"Submitted batch job 12 on cluster other\n", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        JobKeys jobs = {0};
        SLURM_DIALECT.submitted_jobs("sbatch", bytes_of(cases[i][0]), &jobs);
        expect_numbers(&jobs, cases[i][1], cases[i][0]);
    }
}

Test(slurm_classify, changed_jobs)
{
    const char *const cases[][2] = {
        {"scancel 5 6,7", "5 6 7"},
        {"scancel -s 9 5_[1,3-4] 6.batch --sig 15 7_2", "5 6 7"},
        {"scancel 5+1", "5 6"},
        {"scontrol hold 5,6 7", "5 6 7"},
        {"scontrol REL JobId=5", "5"},
        {"scontrol requeuehold state=SpecialExit 5_1", "5"},
        {"scontrol u TimeLimit=10 job=5", "5"},
        {"scancel --me", NULL},
        {"scancel -n 5", NULL},
        {"scancel 05", NULL},
        {"scancel --new 5", NULL},
        {"scontrol", NULL},
        {"scontrol top 5", NULL},
        {"scontrol hold 5 name=x", NULL},
        {"scontrol update JobName=5", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified call = typed(cases[i][0]);
        JobKeys jobs = {0};
        cr_expect_eq(SLURM_DIALECT.changed_jobs(&call.invocation, &jobs), cases[i][1] != NULL, "%s",
                     cases[i][0]);
        if (cases[i][1])
            expect_numbers(&jobs, cases[i][1], cases[i][0]);
        keys_release(&jobs);
        classified_release(&call);
    }
}

Test(slurm_classify, ids_and_versions)
{
    cr_expect_eq(SLURM_DIALECT.parse_id(bytes_of("12_3")), job_task(12, 3));
    cr_expect_eq(SLURM_DIALECT.parse_id(bytes_of("12+1")), job_plain(13));
    cr_expect_eq(SLURM_DIALECT.parse_id(bytes_of("12.batch")), JOB_NONE);
    Buffer version = {0};
    cr_expect(SLURM_DIALECT.recognise(bytes_of("slurm 25.11.7\n"), (Bytes){0}, 0, &version));
    cr_expect_str_eq(buffer_text(&version), "Slurm 25.11.7");
    cr_expect_not(SLURM_DIALECT.recognise(bytes_of("slurm is not here\n"), (Bytes){0}, 0, &version));
    cr_expect_not(
        SLURM_DIALECT.recognise((Bytes){0}, bytes_of("squeue: fatal: no slurm.conf\n"), 1, &version));
    cr_expect(SLURM_DIALECT.recognise((Bytes){0}, bytes_of("usage: squeue [-u USER]\n"), 2, &version));
    cr_expect_str_eq(buffer_text(&version), "Slurm behind a wrapper");
    buffer_release(&version);
}
