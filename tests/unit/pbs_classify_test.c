#include "common/memory.h"
#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/torque/torque.h"
#include "tests/unit/pbs_torque_replay.h"

Test(pbs_classify, kinds)
{
    static const struct {
        const char *line;
        CallKind kind;
        Listing listing;
    } cases[] = {
        {"qstat --version", CALL_FREE, LISTS_NO_JOBS},
        {"qstat", CALL_WHOLE, LISTS_ALL_JOBS},
        {"qstat -xft", CALL_WHOLE, LISTS_ALL_JOBS},
        {"qstat -uuser1", CALL_WHOLE, LISTS_MY_JOBS},
        {"qstat -u user2", CALL_WHOLE, LISTS_SOME_JOBS},
        {"qstat -u user2 -u user1", CALL_WHOLE, LISTS_SOME_JOBS},
        {"qstat -r -u user1", CALL_WHOLE, LISTS_SOME_JOBS},
        {"qstat -f workq @node1", CALL_WHOLE, LISTS_SOME_JOBS},
        {"qstat -f -F dsv -D ;", CALL_WHOLE, LISTS_UNREAD_JOBS},
        {"qstat -Bf", CALL_WHOLE, LISTS_NO_JOBS},
        {"qselect -u user1", CALL_WHOLE, LISTS_MY_JOBS},
        {"qselect -u user1 -s R", CALL_WHOLE, LISTS_SOME_JOBS},
        {"qstat 4@node1", CALL_WHOLE, LISTS_NO_JOBS},
        {"qstat -T 4", CALL_WHOLE, LISTS_NO_JOBS},
        {"qstat 1234567[123456]", CALL_WHOLE, LISTS_NO_JOBS},
        {"qstat -f 1234567[123456]", CALL_SLICED, LISTS_NO_JOBS},
        {"qstat 17[2-4]", CALL_PASS, LISTS_NO_JOBS},
        {"qstat 4 12x", CALL_PASS, LISTS_NO_JOBS},
        {"qstat 04", CALL_PASS, LISTS_NO_JOBS},
        {"qstat 4.", CALL_PASS, LISTS_NO_JOBS},
        {"qstat 1000000000000", CALL_PASS, LISTS_NO_JOBS},
        {"qstat 4 workq", CALL_PASS, LISTS_NO_JOBS},
        {"qstat -Z 4", CALL_PASS, LISTS_NO_JOBS},
        {"qstat -f -1 4", CALL_PASS, LISTS_NO_JOBS},
        {"qstat -Fjson 4", CALL_PASS, LISTS_NO_JOBS},
        {"qstat -fw -Fjson 4", CALL_PASS, LISTS_NO_JOBS},
        {"qstat -f -Fyaml 4", CALL_PASS, LISTS_NO_JOBS},
        {"qstat -a -H 4", CALL_PASS, LISTS_NO_JOBS},
        {"qstat 4 -u", CALL_PASS, LISTS_NO_JOBS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified call = classify_line(&PBS_DIALECT, cases[i].line);
        cr_expect_eq(call.call.kind, cases[i].kind, "%s", cases[i].line);
        cr_expect_eq(call.call.listing, cases[i].listing, "%s", cases[i].line);
        classified_release(&call);
    }
}

Test(pbs_classify, spellings_share_a_bulk_command)
{
    static const char *const cases[][2] = {
        {"qstat -Efx -Fjson 4", "qstat -E -x -f -F json 4"},
        {"qstat 4.node1 -F JSON -f", "qstat -E -x -f -F json 4"},
        {"qstat -x 7 4 7", "qstat -E -x 4 7"},
        {"qstat -H -- 4", "qstat -E -x -a 4"},
        {"qstat -u nobody -a 4", "qstat -E -x -a 4"},
        {"qstat -wan1 4", "qstat -E -x -a -n -1 -w 4"},
        {"qstat -tf 17[3] 17[] 0", "qstat -E -x -f -t 0 17[] 17[3]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_bulk_line(&PBS_DIALECT, cases[i][0], PBS_WITH_HISTORY, cases[i][1]);
    expect_bulk_line(&PBS_DIALECT, "qstat -f 4", PBS_WITHOUT_HISTORY, "qstat -E -f 4");
}

Test(pbs_classify, posixly_correct_makes_a_late_option_an_operand)
{
    Classified call = classify_argv(&PBS_DIALECT, "", ARGV("qstat", "4", "-x"), ARGV("POSIXLY_CORRECT=1"));
    cr_expect_eq(call.call.kind, CALL_PASS);
    classified_release(&call);
}

Test(pbs_classify, long_id_lists_are_split)
{
    Classified call = classify_line(&PBS_DIALECT, "qstat -f 4");
    JobKeys keys = {0};
    for (uint64_t i = 0; i < 50000; i++)
        keys_add(&keys, job_plain(i));
    Command command = {0};
    cr_expect_eq(pbs_bulk_command(&call.invocation, &call.call, 0, keys.items, keys.count, &command), 20000);
    cr_expect_str_eq(command.args.items[command.args.count - 1], "19999");
    command_release(&command);
    keys_release(&keys);
    classified_release(&call);
}

Test(pbs_classify, each_qstat_is_told_from_the_others)
{
    const struct {
        Output probe;
        const char *pbs;
        const char *torque;
    } cases[] = {
        {output_of("pbs_version = 23.06.06\n", "", 0), "PBS 23.06.06", ""},
        {output_of("pbs_version = PBSPro_13.1.0.160576\n", "", 0), "PBS PBSPro_13.1.0.160576", ""},
        {output_of("", "Version: 6.1.3\nCommit: 34ff845\n", 0), "", "Torque 6.1.3"},
        {output_of("", "version: 2.5.13\n", 0), "", "Torque 2.5.13"},
        {output_of("", "SGE 8.1.9\nusage: qstat [options]\n", 1), "", ""},
        /* Slurm's wrapper script has no such option. */
        {output_of("", "Unknown option: version\nUsage:\n    qstat [-f] [-a|-i|-r] [-n [-1]]\n", 2), "", ""},
        {output_of("", "", 0), "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases) * 2; i++) {
        Output probe = cases[i / 2].probe;
        const char *expected = i % 2 ? cases[i / 2].torque : cases[i / 2].pbs;
        Buffer version = {0};
        const Dialect *dialect = i % 2 ? &TORQUE_DIALECT : &PBS_DIALECT;
        cr_expect_eq(dialect->recognise(probe.out, probe.err, probe.status, &version), *expected != '\0');
        cr_expect_str_eq(buffer_text(&version), expected);
        buffer_release(&version);
    }
}

Test(pbs_classify, submitted_jobs)
{
    const struct {
        const char *output;
        JobKey key;
    } cases[] = {
        {"12.node1\n", job_plain(12)},
        {"12.", job_plain(12)},
        {"12\n", job_plain(12)},
        {"17[].node1.example.org\n", job_array(17)},
        {"qsub: waiting for job 12.node1 to start\n", job_plain(12)},
        {"qsub: waiting for job 12.node1 to start\n900\n3.14\n", job_plain(12)},
        {"12", JOB_NONE},
        {"17[", JOB_NONE},
        {"12 nodes are free\n", JOB_NONE},
        {"Your job 12 (\"x\") has been submitted\n", JOB_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        JobKeys jobs = {0};
        PBS_DIALECT.submitted_jobs("qsub", bytes_of(cases[i].output), &jobs);
        cr_expect_eq(jobs.count ? jobs.items[0] : JOB_NONE, cases[i].key, "%s", cases[i].output);
        cr_expect_leq(jobs.count, 1);
        keys_release(&jobs);
    }
}

Test(pbs_classify, changed_jobs)
{
    const struct {
        const Dialect *dialect;
        const char *line;
        size_t count; /* 0 if it may touch any job */
        JobKey last;
    } cases[] = {
        {&PBS_DIALECT, "qdel -W force 4 5.node1@node1", 2, job_plain(5)},
        {&PBS_DIALECT, "qsig -s 9 17[3]", 1, job_task(17, 3)},
        {&PBS_DIALECT, "qdel -x 17[2-4]", 1, job_array(17)},
        {&PBS_DIALECT, "qalter -p 10 -N 7 4", 1, job_plain(4)},
        {&PBS_DIALECT, "qmove workq 4", 1, job_plain(4)},
        {&PBS_DIALECT, "qdel 4 R12", 0, JOB_NONE},
        {&PBS_DIALECT, "qrun 4", 0, JOB_NONE},
        {&TORQUE_DIALECT, "qdel -t 1-3 17[]", 1, job_array(17)},
        {&TORQUE_DIALECT, "qdel all", 0, JOB_NONE},
        {&TORQUE_DIALECT, "qdel -c", 0, JOB_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified call = classify_line(cases[i].dialect, cases[i].line);
        JobKeys jobs = {0};
        bool is_clear = cases[i].dialect->changed_jobs(&call.invocation, &jobs);
        cr_expect_eq(is_clear ? jobs.count : 0, cases[i].count, "%s", cases[i].line);
        cr_expect_eq(is_clear ? jobs.items[jobs.count - 1] : JOB_NONE, cases[i].last, "%s", cases[i].line);
        keys_release(&jobs);
        classified_release(&call);
    }
}
