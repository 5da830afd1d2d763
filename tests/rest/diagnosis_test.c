/* Why a job failed or is stuck, and its log: by REST, and by `qshield jobs`, `logs` and `wait`. */
#include "common/memory.h"
#include "tests/rest/rest.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define QSHIELD(...) shimmed(ARGV("qshield", __VA_ARGS__))
#define OUT(...) buffer_text(&QSHIELD(__VA_ARGS__)->out)
#define ERR(...) buffer_text(&QSHIELD(__VA_ARGS__)->err)

static const char *log_path;

static size_t details_queries(void)
{
    return real_commands_like("qstat -xml -j") + real_commands_like("qstat -j");
}

static void add_to_log(const char *text)
{
    FILE *log = fopen(log_path, "ae");
    cr_assert(log && fputs(text, log) >= 0 && fclose(log) == 0);
}

/* Job 6 runs. The stand-in writes no logs, so the tests do. */
static void with_logging_job(void)
{
    with_five_jobs();
    log_path = session_path("job.out");
    shimmed(ARGV("qsub", "-N", "align-1", "-o", log_path, "-e", session_path("job.err"), "-b", "y",
                 "sleep 3600"));
    write_text(log_path, "one\ntwo\nthree\n");
    write_text(session_path("job.err"), "trouble");
    start_proxy();
}

TestSuite(diagnosis, .init = with_logging_job, .fini = session_end);

static const char *log_text(const char *query)
{
    return member(get_json(formatted("/v1/jobs/6/log%s", query)), "text");
}

Test(diagnosis, a_log_is_read_by_lines_or_from_an_offset)
{
    expect_same(log_text(""), "\"one\\ntwo\\nthree\\n\"");
    expect_same(log_text("?tail=2"), "\"two\\nthree\\n\"");
    expect_same(log_text("?tail=0"), "\"\"");
    expect_same(log_text("?stream=stderr&tail=1"), "\"trouble\"");
    add_to_log("<\x1b\xff\xc3");
    const json_t *part = get_json("/v1/jobs/6/log?offset=14");
    expect_same(member(part, "text"), "\"<\\u001B\xef\xbf\xbd\"");
    expect_same(member(part, "next_offset"), "17");
    expect_same(member(part, "live"), "true");
    add_to_log("\xa9");
    expect_same(log_text("?offset=17"), "\"\xc3\xa9\"");
    write_text(log_path, "anew\n");
    expect_same(member(get_json("/v1/jobs/6/log?offset=19"), "offset"), "0");
    cr_expect_eq(details_queries(), 1, "%s", real_commands_text());
}

Test(diagnosis, a_large_log_is_read_in_bounded_parts)
{
    cr_assert_eq(truncate(log_path, 5000000000), 0);
    const json_t *part = get_json("/v1/jobs/6/log?tail=1");
    expect_same(member(part, "offset"), "4999737856");
    expect_same(member(part, "next_offset"), "5000000000");
    expect_same(member(get_json("/v1/jobs/6/log?offset=0"), "next_offset"), "262144");
}

static void expect_refusal(const char *target, const char *status, const char *detail)
{
    const json_t *problem = body_json(request(formatted("GET /v1/jobs/%s", target)));
    expect_same(member(problem, "status"), status);
    expect_text(member(problem, "detail"), detail);
}

Test(diagnosis, only_the_regular_file_of_a_known_job_is_read)
{
    expect_refusal("99/log", "404", "You had no job 99");
    expect_refusal("6/log?path=/etc/hostname", "400", "path is not a parameter");
    expect_refusal("6/log?stream=stdin", "400", "must be stdout or stderr");
    expect_refusal("6/log?tail=10001", "400", "from 0 to 10000");
    expect_refusal("6/log?offset=-1", "400", "a number of bytes");
    expect_refusal("6/log?tail=1&offset=1", "400", "cannot follow");
    cr_assert_eq(unlink(log_path), 0);
    expect_refusal("6/log", "404", "No such file");
    cr_assert_eq(mkfifo(log_path, 0600), 0);
    expect_refusal("6/log", "403", "not a regular file");
    expect_text(ERR("logs", "-f", "6"), "not a regular file");
    cr_assert(unlink(log_path) == 0 && symlink(session_path("job.err"), log_path) == 0);
    expect_refusal("6/log", "403", "not a regular file");
}

Test(diagnosis, many_jobs_share_few_queries_for_details)
{
    standin(ARGV("generate", "2000", "held"));
    for (int i = 0; i < 3; i++)
        get_json("/v1/jobs?limit=10000");
    WAIT_UNTIL(details_queries());
    for (int id = 1000; id < 1050; id++)
        cr_expect(json_is_string(json_object_get(get_json(formatted("/v1/jobs/%d", id)), "work_dir")), "%d",
                  id);
    cr_expect_leq(details_queries(), 3, "%s", real_commands_text());
}

Test(diagnosis, the_log_outlasts_the_job_and_the_proxy)
{
    get_json("/v1/jobs/6");
    shimmed(ARGV("qdel", "6"));
    expect_text(ERR("wait", "6"), formatted("; see %s\n", session_path("job.err")));
    proxy_kill();
    expect_same(OUT("logs", "6"), "one\ntwo\nthree\n");
    expect_same(OUT("logs", "--tail", "1", "6"), "three\n");
    expect_same(OUT("logs", "--stderr", "6"), "trouble");
    expect_same(member(get_json("/v1/jobs/6/log"), "live"), "false");
    const char *sheet = OUT("jobs", "6");
    expect_text(sheet, "Job          6\nName         align-1\nState        failed\n");
    expect_text(sheet, "\nThe end of its stdout:\none\ntwo\nthree\n\nThe end of its stderr:\ntrouble\n");
}

Test(diagnosis, a_log_is_followed_until_its_job_ends)
{
    cr_assert_eq(unlink(log_path), 0);
    Process following = process_start(launch_by(THROUGH_SHIMS, ARGV("qshield", "logs", "-f", "6")));
    WAIT_UNTIL(details_queries());
    add_to_log("first\n");
    add_to_log("\x1b[31mlast\xff");
    cr_assert(process_is_alive(following.pid));
    shimmed(ARGV("qdel", "6"));
    Ran ran = process_finish(&following, PATIENCE);
    cr_expect_eq(ran.status, 0, "%s", buffer_text(&ran.err));
    expect_same(buffer_text(&ran.out), "first\n\x1b[31mlast\xff");
}

Test(diagnosis, a_terminal_gets_a_log_as_text)
{
    need_program("script");
    write_text(log_path, "a\tb\x1b]0;title\a\rc\r\n");
    const Ran *ran = shimmed(ARGV(find_program("script", NULL), "-qec", "qshield logs 6", "/dev/null"));
    expect_same(buffer_text(&ran->out), "a\tb\\x1b]0;title\\x07\r\nc\r\n");
    expect_text(OUT("jobs", "6"), "a\tb\\x1b]0;title\\x07\nc\n");
}

Test(diagnosis, a_stuck_job_says_why_and_has_failed_once_it_is_deleted)
{
    shimmed(ARGV("qsub", "-N", "align-2", "-wd", "/nonexistent", "-b", "y", "true"));
    WAIT_UNTIL(strstr(ERR("wait", "--timeout", "0", "7"), "/nonexistent"));
    expect_text(ERR("wait", "--timeout", "0", "7"), "qshield wait: job 7 is stuck: ");
    expect_same(ids_in(get_json("/v1/jobs?stuck=true")), "7 ");
    expect_same(member(get_json("/v1/summary"), "stuck"), "1");
    expect_text(OUT("jobs", "--stuck"), "align-2  stuck  ");
    expect_same(OUT("jobs", "--summary", "--name", "align*"),
                "STEP     TOTAL  QUEUED  HELD  RUNNING  SUSPENDED  DONE  FAILED  ENDED  STUCK  FAILURES\n"
                "align-*  2      0       1     1        0          0     0       0      1\n");
    shimmed(ARGV("qdel", "7"));
    const Ran *ran = QSHIELD("wait", "7");
    cr_expect_eq(ran->status, 1);
    expect_text(buffer_text(&ran->err), "job 7 failed: could not start (");
    expect_same(ids_in(get_json("/v1/jobs?outcome=not_started")), "7 ");
    expect_same(member(get_json("/v1/steps?step=align-*"), "steps/0/outcomes"), "{\"not_started\":1}");
}

Test(diagnosis, a_job_that_nobody_saw_alive_is_found_without_its_log)
{
    get_json("/v1/summary");
    real(ARGV("qsub", "-b", "y", "exit 3"));
    WAIT_UNTIL(strstr(OUT("jobs", "7"), "Outcome      exit\nExit status  3\n"));
    expect_text(OUT("jobs", "7"), "Log          not known: ");
    const Ran *ran = QSHIELD("logs", "7");
    cr_expect_eq(ran->status, 1);
    expect_text(buffer_text(&ran->err), "the log of job 7 is not known");
    expect_text(buffer_text(&ran->err), "the job failed: exit status 3\n");
    expect_refusal("7/log", "404", "not known");
}

Test(diagnosis, bad_arguments_are_named)
{
    static const struct {
        const char *args[3];
        int status;
        const char *message;
    } CASES[] = {
        {{"logs"}, 2, "usage:"},
        {{"logs", ""}, 2, "usage:"},
        {{"logs", "--tail=x", "6"}, 2, "--tail must be"},
        {{"logs", "abc"}, 2, "\"abc\" is not a job id"},
        {{"logs", "99"}, 1, "You had no job 99"},
        {{"jobs", "99"}, 1, "You had no job 99"},
        {{"jobs", "1", "2"}, 2, "one job at a time"},
        {{"jobs", "--outcome=late"}, 2, "--outcome must be success"},
        {{"jobs", "--summary", "--limit=1"}, 2, "--summary takes no --limit"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const Ran *ran = QSHIELD(CASES[i].args[0], CASES[i].args[1], CASES[i].args[2]);
        cr_expect_eq(ran->status, CASES[i].status, "%s", CASES[i].message);
        expect_text(buffer_text(&ran->err), CASES[i].message);
    }
}

Test(diagnosis, a_failing_job_list_is_named_with_its_cause)
{
    wrap_real_command("qstat", "case $1 in -help|--version) exec \"$real\" \"$@\";; esac; echo 'site policy: "
                               "plain qstat only' >&2; exit 1");
    const Ran *ran = QSHIELD("jobs");
    cr_expect_eq(ran->status, 1);
    expect_text(buffer_text(&ran->err), "site policy: plain qstat only");
    expect_text(ERR("wait", "--timeout", "0", "6"), "site policy: plain qstat only");
}

Test(diagnosis, an_unknown_program_is_not_called_missing)
{
    replace_real_command("qstat", "echo 'unknown option' >&2; exit 1");
    const Ran *ran = QSHIELD("jobs");
    cr_expect_eq(ran->status, 1);
    expect_text(buffer_text(&ran->err), formatted("%s --version", session_path("cluster/bin/qstat")));
    cr_expect_not(bytes_has(buffer_bytes(&ran->err), "No scheduler's commands"));
}

/* As on a busy cluster, whose list of ended jobs has long moved on. */
static void with_forgetful_list(void)
{
    with_five_jobs();
    wrap_real_command(
        "qstat",
        "for a; do shift; [ \"$a\" = prsz ] && a=prs; set -- \"$@\" \"$a\"; done; exec \"$real\" \"$@\"");
    real(ARGV("qsub", "-b", "y", "exit 3"));
    WAIT_UNTIL(real(ARGV("qacct", "-j", "6"))->status == 0);
    start_proxy();
}

TestSuite(history, .init = with_forgetful_list, .fini = session_end);

Test(history, accounting_fills_in_the_jobs_that_nobody_saw)
{
    WAIT_UNTIL(json_is_false(json_object_get(get_json("/v1/jobs"), "partial_history")));
    const json_t *page = get_json("/v1/jobs?outcome=exit");
    expect_same(ids_in(page), "6 ");
    expect_same(member(page, "partial_history"), "false");
    size_t commands = real_commands_like("qacct");
    request("POST /v1/refresh");
    get_json("/v1/jobs");
    cr_expect_eq(real_commands_like("qacct"), commands, "%s", real_commands_text());
}

Test(history, without_accounting_it_is_called_partial)
{
    cr_assert_eq(unlink(session_path("cluster/default/common/accounting")), 0);
    const json_t *page = get_json("/v1/jobs");
    expect_same(ids_in(page), "1 2 3 4 5 ");
    expect_same(member(page, "partial_history"), "true");
}
