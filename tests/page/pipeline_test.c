/* A pipeline with every kind of trouble on a real scheduler, followed on the page through a tunnel. */
#include "common/memory.h"
#include "tests/rest/forwarder.h"
#include "tests/rest/visitor.h"
#include "tests/system/scheduler/lab.h"

#include <stdio.h>

#define STAR "nf-NFCORE_RNASEQ_RNASEQ_ALIGN_STAR_STAR_ALIGN_"
#define STATE COLUMN("state")

/* Each list is options for the submit command. */
typedef struct {
    const char *const *submit; /* ends with the option that takes the name */
    const char *const *held;
    const char *const *short_limit;
    const char *const *stuck; /* %s is the id of a job that fails */
    const char *timeout_reason;
    const char *stuck_reason;
} Scheduler;

static const Scheduler GRID_ENGINE = {
    ARGV("qsub", "-terse", "-cwd", "-S", "/bin/sh", "-N"), ARGV("-h"), ARGV("-l", "h_rt=2"),
    ARGV("-hold_jid", "%s", "-o", "/nonexistent/log"),     "h_rt",     "/nonexistent"};
static const Scheduler SLURM = {ARGV("sbatch", "--parsable", "--mem=1G", "-e", "slurm-%j.err", "-J"),
                                ARGV("--hold"),
                                ARGV("--time=1"),
                                ARGV("--dependency=afterok:%s"),
                                "",
                                "DependencyNeverSatisfied"};

static Forwarder tunnel;
static Dashboard dashboard;

static const Scheduler *scheduler(void)
{
    return strcmp(DRIVER.dialect, "slurm") == 0 ? &SLURM : &GRID_ENGINE;
}

static void set_up(void)
{
    lab_session_begin();
    lift_budget();
    session_set("QSHIELD_INTERVAL=3s");
    browser_open(session.directory);
}

static void tear_down(void)
{
    forwarder_cut(&tunnel);
    browser_close();
    lab_session_end();
}

TestSuite(page, .init = set_up, .fini = tear_down);

/* Returns its id. `options` may be NULL, and `other` fills their %s. */
static const char *submit(Route route, const char *name, const char *script, const char *const *options,
                          const char *other)
{
    Words argv = words_from(
        ARGV("sh", "-c", "cd \"$0\" && script=$1 && shift && printf '#!/bin/sh\\n%s\\n' \"$script\" | \"$@\"",
             session.directory, script));
    for (const char *const *word = scheduler()->submit; *word; word++)
        words_add(&argv, *word);
    words_add(&argv, name);
    for (; options && *options; options++)
        words_adopt(&argv, formatted(*options, other));
    const Ran *ran = call_as(route, STREAMS_APART, words_list(&argv));
    cr_assert_eq(ran->status, 0, "%s", buffer_text(&ran->err));
    return bytes_copy(bytes_trim(buffer_bytes(&ran->out)));
}

static void open_through_tunnel(void)
{
    dashboard = run_dashboard();
    forwarder_start(&tunnel, dashboard.port, proxy_pid());
    resize(1366, 720);
    visit(tunnel.port, dashboard.token);
}

static void submit_pipeline(void)
{
    submit(THROUGH_SHIMS, "slow-index", "echo indexing; sleep 3600", scheduler()->short_limit, NULL);
    for (int i = 1; i <= 4; i++)
        submit(THROUGH_SHIMS, formatted("trim-sample%d", i), "echo trimmed", NULL, NULL);
    submit(THROUGH_SHIMS, STAR "(WT_REP1)",
           "echo 'pass 1'; until [ -e go ]; do sleep 1; done; echo 'pass 2'; sleep 3600", NULL, NULL);
    const char *failing =
        submit(THROUGH_SHIMS, STAR "(WT_REP2)",
               "echo 'reading reads'; until [ -e fail ]; do sleep 1; done; "
               "printf '10%%\\r90%%\\n\\033[31mno <b>genome</b> index\\033[0m\\n' >&2; exit 3",
               NULL, NULL);
    submit(THROUGH_SHIMS, "merge", "true", scheduler()->stuck, failing);
    for (int i = 1; i <= 3; i++)
        submit(THROUGH_SHIMS, formatted("report-part%d", i), "true", scheduler()->held, NULL);
    const char *unwanted = submit(THROUGH_SHIMS, "unwanted", "true", scheduler()->held, NULL);
    await_value(COLUMN("name") "[0]", "unwanted");
    shimmed(ARGV(DRIVER.cancel[0], unwanted));
}

static void open_job(const char *search, const char *state)
{
    browser_press("Escape");
    search_for(search);
    await_value(STATE, state);
    click("#rows tr");
    await_value(TEXT_OF("dialog[open] #job-state"), state);
}

static void take_screenshots(const char *name)
{
    static const struct {
        int width, height;
        const char *scheme;
    } SCREENS[] = {{390, 800, "light"}, {390, 800, "dark"}, {1366, 720, "dark"}, {1366, 720, "light"}};
    for (size_t i = 0; i < COUNT_OF(SCREENS); i++) {
        resize(SCREENS[i].width, SCREENS[i].height);
        prefer(SCREENS[i].scheme);
        take_screenshot(formatted("%s-%s-%d-%s", DRIVER.dialect, name, SCREENS[i].width, SCREENS[i].scheme));
    }
}

static void expect_the_failure_explained(void)
{
    /* Grid Engine tells a job's paths only while it lives. */
    open_job("*REP2)", "running");
    await_text(TEXT_OF("#facts"), session.directory);
    real(ARGV("touch", session_path("fail")));
    open_job("*REP2)", "failed");
    await_value(TEXT_OF("#job-name"), STAR "(WT_REP2)");
    await_text(TEXT_OF("#facts"), "Exit status3");
    await_text(TEXT_OF("#facts"), session.directory);
    await_text(TEXT_OF("#facts"), "CPU time");
    await_value(TEXT_OF("#log"), "90%\nno <b>genome</b> index\n");
    take_screenshots("job");
    click("#stdout");
    await_value(TEXT_OF("#log"), "reading reads\n");
    reload();
    await_value(TEXT_OF("#log"), "reading reads\n");
}

static void expect_the_log_followed_across_a_cut(void)
{
    open_job("REP1", "running");
    await_value(TEXT_OF("#log"), "pass 1\n");
    forwarder_cut(&tunnel);
    shimmed(ARGV("qshield", "stop"));
    await_text(NOTICE, "cannot be reached");
    real(ARGV("touch", session_path("go")));
    ask(THROUGH_SHIMS, DRIVER.listing, NULL);
    forwarder_start(&tunnel, dashboard.port, proxy_pid());
    await_value(TEXT_OF("#log"), "pass 1\npass 2\n");
    await_value(NOTICE, "");
}

static void expect_the_stuck_job_to_stand_out(void)
{
    open_job("merge", "stuck");
    await_text(TEXT_OF("#job-reason"), scheduler()->stuck_reason);
    browser_press("Escape");
    search_for("");
    await_value(TEXT_OF("#stuck:not([hidden])"), "1 stuck");
    click("#stuck");
    await_value(TEXTS_OF("tr.stuck .column-name") " + " TEXT_OF("#shown"), "merge1 of 12 jobs");
    click("#stuck");
}

static void expect_progress_by_step(void)
{
    click("#view-steps");
    await_value(TEXTS_OF(".progress"),
                "1 of 1 ended,4 of 4 ended,1 of 2 ended,0 of 1 ended,0 of 3 ended,1 of 1 ended");
    await_value(TEXTS_OF(".legend") "[2]", "1 failed 1 running ");
    take_screenshots("steps");
    click("#step-list button:nth-child(2)");
    await_value(STATE, "done,done,done,done");
    click("#step");
}

static void poll_as_a_tool_does(void)
{
    for (int i = 0; i < 40; i++)
        ask(THROUGH_SHIMS, DRIVER.listing, NULL);
}

Test(page, shows_what_went_wrong)
{
    open_through_tunnel();
    await_text(TEXT_OF("#shown"), "job");
    submit_pipeline();
    expect_the_failure_explained();
    expect_the_log_followed_across_a_cut();
    poll_as_a_tool_does();
    expect_the_stuck_job_to_stand_out();
    open_job("unwanted", "cancelled");
    open_job("slow-index", "timed out");
    await_text(TEXT_OF("#job-reason"), scheduler()->timeout_reason);
    click("#stdout");
    await_value(TEXT_OF("#log"), "indexing\n");
    browser_press("Escape");
    search_for("");
    expect_progress_by_step();
    take_screenshots("jobs");
    cr_expect_str_empty(browser_exceptions());
}

static void finish_jobs_of_another_user(void)
{
    static const char BATCH[] =
        "for i in $(seq 15); do qsub -b y -shell n -o /dev/null -j y /bin/true; done; "
        "while qstat -u user2 | grep -q .; do sleep 0.5; done";
    for (int batch = 0; batch < 7; batch++)
        lab_command(ARGV("run", "user2", "sh", "-c", BATCH));
}

/* It runs after the other, whose job counts would include these. Grid Engine lists only the last 100 ended
 * jobs. */
Test(page, then_shows_failures_from_before_it_opened)
{
    for (int i = 0; i < 5; i++)
        submit(AROUND_SHIMS, formatted("early%d", i), "exit 3", NULL, NULL);
    WAIT_UNTIL(!ran_printed(ask(AROUND_SHIMS, DRIVER.listing, NULL), "early"));
    if (scheduler() == &GRID_ENGINE)
        finish_jobs_of_another_user();
    open_through_tunnel();
    await_text(TEXT_OF("#shown"), "job");
    search_for("early");
    await_value(COLUMN("exit"), "3,3,3,3,3");
    await_value(FIND("#partial") ".hidden", "true");
}
