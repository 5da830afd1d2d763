/* What submits and changes of every kind tell the cache, on this host and on others. */
#include "common/files.h"
#include "common/memory.h"
#include "common/runtime.h"
#include "tests/system/product/product.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(marks, .init = on_grid_engine, .fini = session_end);
TestSuite(hung_folder, .init = on_grid_engine_in_own_tmp, .fini = session_end);

static void await_line(const Process *process)
{
    cr_assert_eq(poll(&(struct pollfd){.fd = process->out, .events = POLLIN}, 1, PATIENCE / MILLISECOND), 1);
}

static size_t all_marks(void)
{
    size_t count = 0;
    for (MarkKind kind = MARK_SUBMIT_OUTPUT; kind <= MARK_EXPIRE; kind++)
        count += marks_of_kind(kind);
    return count;
}

Test(marks, an_interactive_job_is_listed_while_it_runs_and_not_after)
{
    const char *bin = session_path("cluster/bin");
    replace_real_command("qrsh",
                         formatted("trap 'kill $!; %s/qdel 6; exit 3' TERM\n"
                                   "%s/qsub -h -N typing true >/dev/null; sleep 90 & echo ready; wait",
                                   bin, bin));
    shimmed(ARGV("qstat"));
    Process job = process_start(launch_by(THROUGH_SHIMS, ARGV("qrsh")));
    await_line(&job);
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "typing"));
    kill(job.pid, SIGTERM);
    cr_expect_eq(process_finish(&job, PATIENCE).status, 3);
    cr_expect_not(ran_printed(shimmed(ARGV("qstat")), "typing"));
}

Test(marks, an_interactive_command_keeps_its_streams_and_stops_as_one_with_its_shim)
{
    replace_real_command("qlogin",
                         "for fd in 0 1 2; do [ /proc/$$/fd/$fd -ef /proc/$PPID/fd/$fd ] || exit 9; done\n"
                         "kill -STOP $$; echo continued");
    Process job = process_start(launch_by(THROUGH_SHIMS, ARGV("qlogin")));
    WAIT_UNTIL(process_state(job.pid) == 'T' || !process_is_alive(job.pid));
    cr_expect_eq(process_state(job.pid), 'T');
    kill(job.pid, SIGCONT);
    Ran ran = process_finish(&job, PATIENCE);
    expect_output(output_of("continued\n", "", 0), ran_output(&ran), "qlogin");
    cr_expect_eq(marks_of_kind(MARK_SUBMIT_WAITED), 1);
}

Test(marks, srun_inside_a_job_is_a_plain_exec)
{
    replace_real_command("srun", "echo $PPID");
    add_shims_of("slurm");
    const char *parent = formatted("%d\n", (int)getpid());
    cr_expect_str_eq(all_output(ARGV("env", "SLURM_JOB_ID=5", "srun", "mpi")), parent);
    cr_expect_eq(all_marks(), 0);
    cr_expect_str_neq(all_output(ARGV("env", "JOB_ID=5", "srun", "true")), parent);
    cr_expect_geq(marks_of_kind(MARK_SUBMIT_BEGAN), 1);
}

Test(marks, a_job_is_not_shown_as_live_once_its_blocking_submit_has_returned)
{
    wrap_real_command("qsub",
                      formatted("trap 'kill $!; %s/qdel 6; exit 2' INT\nsleep 90 & \"$real\" \"$@\"; wait",
                                session_path("cluster/bin")));
    Process submit =
        process_start(launch_by(THROUGH_SHIMS, ARGV("qsub", "-sync", "y", "-h", "-N", "waited", "true")));
    await_line(&submit);
    cr_assert_eq(shimmed(ARGV("qstat", "-j", "6"))->status, 0);
    kill(submit.pid, SIGINT);
    cr_expect_eq(process_finish(&submit, PATIENCE).status, 2);
    cr_expect_eq(shimmed(ARGV("qstat", "-j", "6"))->status, 1);
}

Test(marks, what_never_reached_the_server_leaves_none)
{
    standin(ARGV("set", "outage=1"));
    expect_real_answer(ARGV("qsub", "true"));
    expect_real_answer(ARGV("qdel", "1", "2"));
    replace_real_command("qsub", "echo 'error: commlib error: got select error (Connection refused)' >&2\n"
                                 "echo 'unable to send message to qmaster using port 6444' >&2; exit 1");
    expect_real_answer(ARGV("qsub", "true"));
    cr_expect_eq(all_marks(), 0);
}

Test(marks, what_may_have_reached_it_leaves_one)
{
    replace_real_command("qsub", "echo 'Connection refused' >&2; echo 'Communication time out' >&2; exit 1");
    shimmed(ARGV("qsub", "true"));
    cr_expect_eq(marks_of_kind(MARK_SUBMIT_END), 1);
    replace_real_command("qsub", "echo 'Connection refused; trying again'; echo 7.server");
    all_output(ARGV("qsub", "true"));
    cr_expect_eq(marks_of_kind(MARK_SUBMIT_OUTPUT), 1);
    standin(ARGV("set", "outage=1"));
    shimmed(ARGV("qdel", "1.here", "2.there"));
    cr_expect_eq(marks_of_kind(MARK_CHANGE), 1);
}

Test(marks, the_output_of_a_streaming_job_is_not_journalled)
{
    replace_real_command("bsub",
                         "echo 'Job <7> is submitted to default queue <normal>.'\n"
                         "for n in 1 2 3; do sleep 0.05; echo step $n; done; yes 42 | head -n 100000");
    add_shims_of("lsf");
    const Ran *ran = shimmed(ARGV("bsub", "-I", "work"));
    expect_output(ran_output(real(ARGV("bsub", "-I", "work"))), ran_output(ran), "bsub");
    cr_expect_eq(marks_of_kind(MARK_SUBMIT_OUTPUT), 1);
    cr_expect_eq(marks_of_kind(MARK_SUBMIT_WAITED), 1);
}

Test(marks, scontrol_verbs_that_only_read_are_no_change)
{
    replace_real_command("scontrol", "echo done");
    add_shims_of("slurm");
    session_set("QSHIELD_BYPASS=1");
    for (const char *const *verb = ARGV("errnumstr", "token", "getaddrs"); *verb; verb++)
        cr_expect_str_eq(all_output(ARGV("scontrol", *verb, "1")), "done\n");
    cr_expect_eq(marks_of_kind(MARK_CHANGE), 0);
    shimmed(ARGV("scontrol", "hold", "1"));
    cr_expect_eq(marks_of_kind(MARK_CHANGE), 1);
}

static char *shared_content(void)
{
    Buffer content = {0};
    read_file(session_path(".cache/qshield/changed"), KIB, &content);
    return bytes_copy(buffer_bytes(&content));
}

/* On a busy machine a shim may stop waiting for the write. */
static void expect_announcement(const char *const *argv)
{
    char *before = shared_content();
    cr_expect_eq(shimmed(argv)->status, 0);
    WAIT_UNTIL(strcmp(shared_content(), before) != 0);
    cr_expect_str_neq(shared_content(), before, "%s", argv[0]);
}

Test(marks, each_submit_and_change_rewrites_the_shared_file)
{
    shimmed(ARGV("env", "QSHIELD_SHARED_DIR=none", "qsub", "true"));
    shimmed(ARGV("qstat"));
    cr_expect_neq(access(session_path(".cache"), F_OK), 0);
    expect_announcement(ARGV("qsub", "true"));
    expect_announcement(ARGV("qsub", "true"));
    expect_announcement(ARGV("env", "-u", "QSHIELD_SHARED_DIR", "qdel", "1"));
}

Test(marks, a_missing_or_unwritable_shared_dir_fails_no_call)
{
    write_text(session_path("file"), "");
    for (const char *const *home = ARGV("gone", "file"); *home; home++) {
        const Ran *ran = shimmed(ARGV("env", "-u", "QSHIELD_SHARED_DIR",
                                      formatted("HOME=%s", session_path(*home)), "qsub", "-terse", "true"));
        cr_expect(ran->status == 0 && ran->out.size == 2 && !ran->err.size);
    }
    cr_expect_neq(access(session_path("gone"), F_OK), 0);
}

Test(marks, a_shared_dir_that_stays_slow_is_not_waited_for)
{
    expect_announcement(ARGV("qsub", "true"));
    /* Writers queue for this lock, as they do behind one that hangs. */
    int slow = open(session_path("run/" RUNTIME_SLOW_SHARE), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    cr_assert_eq(flock(slow, LOCK_EX), 0);
    expect_text(all_output(ARGV("qshield", "doctor")), "shared_dir hung");
    char *before = shared_content();
    cr_expect_eq(shimmed(ARGV("qdel", "1"))->status, 0);
    cr_expect_str_eq(shared_content(), before);
    close(slow);
    WAIT_UNTIL(access(session_path("run/" RUNTIME_SLOW_SHARE), F_OK) != 0);
    cr_expect_str_neq(shared_content(), before);
}

/* A FUSE file system whose server never answers. */
static int hang_shared_dir(void)
{
    int server = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    const char *options = formatted("fd=%d,rootmode=40000,user_id=0,group_id=0", server);
    if (server < 0 || mkdir("/tmp/hung", 0700) != 0 || mount("hung", "/tmp/hung", "fuse", 0, options) != 0)
        cr_skip_test("there is no FUSE here");
    session_set("QSHIELD_SHARED_DIR=/tmp/hung/qshield");
    return server;
}

Test(hung_folder, hides_no_submit_of_another_host)
{
    int server = hang_shared_dir();
    for (int i = 0; i < 3; i++) {
        shimmed(ARGV("qstat"));
        real(ARGV("qsub", "-h", "-N", formatted("far%d", i), "true"));
        cr_expect(ran_printed(shimmed(ARGV("qstat")), formatted("far%d", i)));
    }
    close(server);
}

Test(hung_folder, fails_no_submit_or_change)
{
    int server = hang_shared_dir();
    cr_expect_str_eq(all_output(ARGV("qsub", "-terse", "-h", "true")), "6\n");
    cr_expect_eq(access(session_path("run/" RUNTIME_SLOW_SHARE), F_OK), 0);
    cr_expect_eq(shimmed(ARGV("qdel", "6"))->status, 0);
    close(server);
}
