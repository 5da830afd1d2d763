/* Why a job waits or ended, where it writes and what it used. The recorded paths are those that jobs wrote.
 */
#include "tests/unit/sge_fixture.h"

static Recording recording;
static Classified call;
static Collected jobs;

static void load(void)
{
    recording = recording_load("sge/outcomes.jsonl");
    call = SGE_CALL("qstat");
}

static void release(void)
{
    collected_release(&jobs);
    classified_release(&call);
    recording_release(&recording);
}

TestSuite(sge_members, .init = load, .fini = release);

static const JobInfo *job(const char *id)
{
    return job_with_id(&jobs, id);
}

Test(sge_members, only_errors_and_holds_await_a_person)
{
    jobs = collect_job_list(
        &call, 0, recorded_output(&recording, ARGV("qstat", "-xml", "-u", "user1", "-s", "prsz", "-r")));
    cr_expect(job("5")->stuck && job("5")->awaits_person);
    cr_expect(!job("4.2")->stuck && job("4.2")->awaits_person);
    for (const char *const *id = ARGV("1", "3", "6", "7.2", "8"); *id; id++)
        cr_expect(!job(*id)->stuck && !job(*id)->awaits_person, "job %s", *id);
    JobResources asked = job("2")->resources;
    cr_expect_eq(asked.cpus, 2);
    cr_expect_eq(asked.memory_bytes, INT64_C(2) << 30);
    cr_expect_eq(asked.time_limit_seconds, 9000);
}

Test(sge_members, without_requests_a_hold_may_be_a_dependency)
{
    jobs = collect_job_list(&call, 2, recorded_output(&recording, ARGV("qstat", "-xml", "-u", "user1")));
    cr_expect_not(job("4.2")->awaits_person || job("6")->awaits_person);
    cr_expect(job("5")->awaits_person);
}

Test(sge_members, outcomes)
{
    static const char LIMIT[] = "qmaster enforced h_rt, h_cpu, or h_vmem limit";
    static const struct {
        const char *id;
        JobOutcome outcome;
        int exit_status;
        int signal;
        const char *reason;
    } cases[] = {
        {"17", OUTCOME_SUCCESS, 0, 0, ""},
        {"8", OUTCOME_EXIT, 3, 0, ""},
        {"13", OUTCOME_EXIT, 137, 0, ""},
        {"9", OUTCOME_TIMEOUT, 137, 9, LIMIT},
        {"10", OUTCOME_TIMEOUT, 138, 10, "User defined signal 1"},
        {"14", OUTCOME_OUT_OF_MEMORY, 137, 9, LIMIT},
        {"11", OUTCOME_CANCELLED, 137, 9, "Killed"},
        {"18", OUTCOME_CANCELLED, 137, 9, "Killed"},
        {"12", OUTCOME_SIGNAL, 139, 11, "Segmentation fault"},
        {"15", OUTCOME_NOT_STARTED, 0, 0, "opening input/output file"},
        {"5", OUTCOME_NOT_STARTED, 0, 0, "changing into working directory"},
        {"16", OUTCOME_EXIT, 100, 0, "application error returned"},
    };
    jobs = collect_outcomes(&call, recorded_output(&recording, ARGV("qacct", "-j", "*")));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const JobInfo *got = job(cases[i].id);
        cr_expect_eq(got->outcome, cases[i].outcome, "job %s: %d", cases[i].id, got->outcome);
        cr_expect_eq(got->state, got->outcome == OUTCOME_SUCCESS ? JOB_DONE : JOB_FAILED);
        cr_expect_eq(got->has_exit_status, got->outcome != OUTCOME_NOT_STARTED);
        cr_expect_eq(got->exit_status, cases[i].exit_status, "job %s", cases[i].id);
        cr_expect_eq(got->signal, cases[i].signal, "job %s", cases[i].id);
        expect_bytes(got->reason, cases[i].reason);
    }
    cr_expect(job("5")->stuck && job("16")->stuck && !job("8")->stuck, "whether it may have run again");
    cr_expect_eq(job("14")->resources.memory_bytes, 20 << 20);
    cr_expect_eq(job("14")->resources.peak_memory_bytes, 47423947);
    cr_expect_eq(job("9")->resources.time_limit_seconds, 2);
    cr_expect_geq(job("9")->resources.elapsed_seconds, 2);
    cr_expect_gt(job("9")->resources.cpu_milliseconds, 0);
}

/* As Univa's manual words them; not recorded. */
Test(sge_members, outcomes_that_univa_spells_out)
{
    jobs = collect_outcomes(
        &call,
        output_of(SGE_SEPARATOR
                  "jobnumber 1\nfailed 44 : execd enforced h_rt limit\nexit_status 137\n" SGE_SEPARATOR
                  "jobnumber 2\nfailed 46 : execd enforced h_vmem limit\nexit_status 137\n" SGE_SEPARATOR
                  "jobnumber 3\nfailed 100 : after job\ndeleted_by NONE\nexit_status 137\n" SGE_SEPARATOR
                  "jobnumber 4\nfailed 100 : after job\ndeleted_by a@b\nexit_status 143\n" SGE_SEPARATOR
                  "jobnumber 5\nfailed 21 : in recognizing job\nexit_status 0\n",
                  "", 0));
    const JobOutcome expected[] = {OUTCOME_TIMEOUT, OUTCOME_OUT_OF_MEMORY, OUTCOME_SIGNAL, OUTCOME_CANCELLED,
                                   OUTCOME_NODE_FAILURE};
    cr_assert_eq(jobs.count, COUNT_OF(expected));
    for (size_t i = 0; i < jobs.count; i++)
        cr_expect_eq(jobs.jobs[i].outcome, expected[i], "job %zu", i + 1);
}

Test(sge_members, paths_and_reasons)
{
    static const char *const cases[][5] = {
        {"1", "/tmp/work", "/tmp/work/run.o1", "/tmp/work/run.e1", ""},
        {"2", "/home/user1", "/tmp/work/par-2.user1.$X.log", "/tmp/par.e2", ""},
        {"3", "/home/user1", "/home/user1/never.o3", "/home/user1/never.e3",
         "(-l arch=none) cannot run at host \"node1\" because it offers only hl:arch=lx-amd64"},
        {"4.6", "/tmp/work", "/tmp/work/logs/6", "/tmp/work/logs/6", "Job is in hold state"},
        {"5", "/nonexistent", "/nonexistent/bad.o5", "/nonexistent/bad.e5",
         "can't chdir to /nonexistent: No such file or directory"},
        {"6", "/home/user1", "/home/user1/a.log", "", "job dropped because of job dependencies"},
        {"7.1", "/tmp/work", "/tmp/work/tasks.o7.1", "/tmp/work/tasks.e7.1", ""},
        {"19", "/home/user1", "", "", ""},
    };
    call.invocation.home = "/home/user1";
    jobs =
        collect_details(&call, recorded_output(&recording, ARGV("qstat", "-xml", "-j", "1,2,3,4,5,6,7,19")));
    cr_expect_eq(jobs.count, 6 + 3 + 3);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const JobInfo *got = job(cases[i][0]);
        expect_bytes(got->work_dir, cases[i][1]);
        expect_bytes(got->stdout_path, cases[i][2]);
        expect_bytes(got->stderr_path, cases[i][3]);
        expect_bytes(got->reason, cases[i][4]);
        cr_expect_eq(got->submit_time / 60, 1798519381 / 60);
    }
}

Test(sge_members, the_home_of_another_user_is_not_guessed)
{
    call.invocation.user = "user2";
    jobs =
        collect_details(&call, recorded_output(&recording, ARGV("qstat", "-xml", "-j", "1,2,3,4,5,6,7,19")));
    expect_bytes(job("3")->work_dir, "");
    expect_bytes(job("3")->stdout_path, "");
    expect_bytes(job("1")->stdout_path, "/tmp/work/run.o1");
}

Test(sge_members, history_is_one_pass_over_the_file)
{
    Command command = {0};
    SGE_DIALECT.history_command(&call.invocation, 1798213723, &command);
    cr_expect(words_are(&command.args, ARGV("-E", "-o", "user1", "-b", "202612251548.43", "-j", "*")));
    cr_expect(command.reads_files && !command.fed_by_accounting_file);
    command_release(&command);
}

Test(sge_members, amounts)
{
    cr_expect_eq(sge_milliseconds(bytes_of("1:02:03")), 3723000);
    cr_expect_eq(sge_milliseconds(bytes_of("::90")), 90000);
    cr_expect_eq(sge_milliseconds(bytes_of("1.052s")), 1052);
    cr_expect_eq(sge_milliseconds(bytes_of("INFINITY")), 0);
    cr_expect_eq(sge_bytes(bytes_of("2g")), 2000000000);
    cr_expect_eq(sge_bytes(bytes_of("1.5KB")), 1536);
    cr_expect_eq(sge_bytes(bytes_of("99999999999999999999T")), 0);
}
