/* Brings up the driver's lab, runs the suite in it one test at a time, and takes it down. */
#include "tests/support/logged.h"
#include "tests/system/scheduler/lab.h"

#include <criterion/criterion.h>
#include <criterion/options.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(scheduler, .init = lab_session_begin, .fini = lab_session_end);

static const char *lab_script(void)
{
    const char *named = DRIVER.lab_variable ? getenv(DRIVER.lab_variable) : NULL;
    return named && *named ? named : DRIVER.lab;
}

static bool may_make_namespaces(void)
{
    return process_run((Launch){.argv = ARGV("unshare", "--net", "--uts", "--mount", "true")}).status == 0;
}

static const char *reason_to_skip(void)
{
    if (!lab_script())
        return formatted("%s names no lab script", DRIVER.lab_variable);
    for (const char *const *file = DRIVER.needed_files; file && *file; file++)
        if (access(*file, F_OK) != 0)
            return formatted("%s is not installed", *file);
    if (!DRIVER.works_without_root && geteuid() != 0)
        return "its lab needs root";
    if (!DRIVER.works_without_root && !may_make_namespaces())
        return "its lab needs namespaces, which this machine refuses";
    return NULL;
}

/* The lab's users may be unable to read the checkout. */
static void stage_programs(const char *stage)
{
    const char *tools = own_folder();
    const char *tree = getenv("TEST_TREE") ? getenv("TEST_TREE") : formatted("%s/..", tools);
    must_run(ARGV("cp", "-RP", formatted("%s/bin", tree), formatted("%s/libexec", tree),
                  formatted("%s/relay", tools), formatted("%s/counter", tools), stage));
    must_run(ARGV("chmod", "-R", "a+rX", stage));
    must_run(ARGV("mkdir", "-m", "1777", formatted("%s/work", stage)));
    setenv("STANDIN", formatted("%s/standin", tools), 1);
}

static bool lab_step(const char *step)
{
    Process process = process_start((Launch){ARGV(lab_script(), step), NULL, STREAMS_ONE_FILE});
    Ran ran = process_finish(&process, 3 * PATIENCE);
    if (ran.status != 0)
        warnx("%s %s ended with status %d:\n%s", lab_script(), step, ran.status, buffer_text(&ran.out));
    return ran.status == 0;
}

/* In a child, so that the lab is taken down after Ctrl-C too. */
static bool run_suite(struct criterion_test_set *tests)
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGINT, SIG_DFL);
        signal(SIGTERM, SIG_DFL);
        criterion_options.jobs = 1;
        exit(!criterion_run_all_tests(tests));
    }
    int status = 1;
    waitpid(child, &status, 0);
    return status == 0;
}

static void carry_on(int signal)
{
    (void)signal;
}

int main(int argc, char **argv)
{
    struct criterion_test_set *tests = criterion_initialize();
    if (!criterion_handle_args(argc, argv, true))
        return 0;
    const char *reason = reason_to_skip();
    if (reason) {
        warnx("skipped, as %s", reason);
        return getenv("TEST_NO_SKIP") && lab_script() ? 1 : 0;
    }
    char stage[] = "/tmp/qshield-lab.XXXXXX";
    if (!mkdtemp(stage))
        err(1, "cannot make %s", stage);
    signal(SIGINT, carry_on);
    signal(SIGTERM, carry_on);
    setenv(LAB_STAGE_VARIABLE, stage, 1);
    setenv(LAB_SCRIPT_VARIABLE, lab_script(), 1);
    if (DRIVER.directory_variable)
        setenv(DRIVER.directory_variable, lab_directory(), 1);
    stage_programs(stage);
    bool passed = lab_step("up") && run_suite(tests);
    /* A lab that came only half up has daemons too. */
    passed = lab_step("down") && passed;
    if (!getenv("TEST_KEEP"))
        must_run(ARGV("rm", "-rf", stage));
    return !passed;
}
