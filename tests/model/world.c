#include "tests/model/world.h"

#include "common/files.h"
#include "common/version.h"
#include "proxy/cache/cache.h"
#include "proxy/cache/cache_state.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <unistd.h>

World world;

static struct {
    char folder[32];
    Moment present;
    Runtime runtime;
    CacheSetup setup;
    Cache *cache;
    Moment due;
    Poll polls[MODEL_CALLERS];
    Task *begun[4 * MODEL_CALLERS];
    size_t begun_count;
} inner;

#define TELL(...)                                                                                            \
    (buffer_printf(&world.story, "\n%.3f ", in_seconds(inner.present - HOUR)),                               \
     buffer_printf(&world.story, __VA_ARGS__))

static void tell_command(Buffer *text, const char *const *argv)
{
    for (; *argv; argv++)
        buffer_printf(text, " %.60s", *argv);
}

static Moment read_present(void)
{
    return inner.present;
}

/* The clock's own reading is a little ahead, as it never gives the same moment twice. */
static void sleep_in_worker(Duration duration)
{
    inner.present = clock_now() + duration;
}

static Bytes more_output(void *source)
{
    Answer *answer = source;
    Bytes chunk = bytes_head(bytes_after(buffer_bytes(&answer->out), answer->flushed), 100);
    answer->flushed += chunk.size;
    return chunk;
}

static Ending end_of_output(void *source)
{
    const Answer *answer = source;
    return (Ending){buffer_bytes(&answer->err), answer->status};
}

static Reader start_command(const ChildSpec *spec)
{
    Answer *answer = allocate(sizeof *answer);
    world.real_commands += scheduler_run(&world.scheduler, spec->argv, answer);
    world.server_bytes += scheduler_load(&world.scheduler, spec->argv);
    TELL("status %d from", answer->status);
    tell_command(&world.story, spec->argv);
    buffer_printf(&world.commands, "\n%.3f", in_seconds(inner.present - HOUR));
    tell_command(&world.commands, spec->argv);
    if (world.command_takes)
        sleep_in_worker(world.command_takes);
    if (world.meanwhile && !*spec->cancelled)
        world.meanwhile();
    TELL("%s ends", spec->argv[0]);
    answer->flushed = 0;
    return (Reader){.more = more_output, .end = end_of_output, .source = answer};
}

static Duration close_command(Reader *reader)
{
    answer_release(reader->source);
    free(reader->source);
    reader_release(reader);
    return 0;
}

static void begin_work(Task *task)
{
    /* Reading the settings and the like is no part of what is tested here. */
    if (task->lane == LANE_FILES) {
        queue_perform(task);
        return;
    }
    cr_assert_lt(inner.begun_count, COUNT_OF(inner.begun));
    inner.begun[inner.begun_count++] = task;
}

static void release_poll(Poll *poll)
{
    caller_release(poll->caller);
    buffer_release(&poll->out);
    *poll = (Poll){0};
    world.waiting--;
}

static void advance(void)
{
    inner.due = cache_advance(inner.cache);
    for (Poll *poll = inner.polls; poll < inner.polls + MODEL_CALLERS; poll++)
        if (poll->replied)
            release_poll(poll);
}

static void take_reply(void *context, const Reply *reply)
{
    Poll *poll = context;
    poll->replied = clock_now();
    poll->action = reply->action;
    poll->status = reply->status;
    poll->is_overdue = reply->overdue_age > 0;
    poll->is_failure = bytes_has(reply->err, "Unable to contact") || bytes_has(reply->err, "commlib");
    buffer_add(&poll->out, reply->out);
    world.real_commands += reply->action == ACTION_RUN;
    TELL("caller %td gets action %d, status %d, %zu bytes", poll - inner.polls, reply->action, reply->status,
         reply->out.size);
    world.answered(poll);
}

static Words command_of(const Poll *poll)
{
    const char *user = world.scheduler.user;
    Buffer list = {0};
    for (size_t i = 0; i < MODEL_IDS && poll->numbers[i]; i++)
        buffer_printf(&list, "%s%" PRIu64, i ? "," : "", poll->numbers[i]);
    const char *ids = buffer_text(&list);
    const char *const *const sge[FORMATS] = {ARGV("qstat", "-j", ids), ARGV("qstat", "-ext", "-j", ids),
                                             ARGV("qstat"), ARGV("qstat", "-u", user)};
    const char *const *const slurm[FORMATS] = {
        ARGV("squeue", "-h", "-o", "%i %t %j", "-j", ids), ARGV("scontrol", "show", "job", ids),
        ARGV("squeue", "-o", "%i %t %j"), ARGV("squeue", "-o", "%i %t %j", "-u", user)};
    Words argv = words_from((world.scheduler.is_slurm ? slurm : sge)[poll->format]);
    buffer_release(&list);
    return argv;
}

static void ask(Poll *poll)
{
    Words argv = command_of(poll);
    /* The path seeds the cache's jitter, so it must be the same in each run. */
    char *path = formatted("/proc/self/cwd/%s", argv.items[0]);
    Buffer body = {0};
    wire_encode_request(&(WireRequest){.version = QSHIELD_VERSION,
                                       .command = argv.items[0],
                                       .real_path = path,
                                       .args = words_list(&argv) + 1,
                                       .arg_count = argv.count - 1,
                                       .environment = ARGV("SGE_ROOT=/nonexistent", "PATH=/nonexistent",
                                                           "QSHIELD_SHARED_DIR=none", world.setting)},
                        &body);
    TELL("caller %td asks", poll - inner.polls);
    tell_command(&world.story, words_list(&argv));
    world.direct_bytes += scheduler_load(&world.scheduler, words_list(&argv));
    poll->arrived = clock_now();
    poll->caller = caller_open(inner.cache, &body, (Asker){0, take_reply, poll});
    free(path);
    words_release(&argv);
}

bool world_poll(Format format, const uint64_t numbers[MODEL_IDS])
{
    Poll *poll = inner.polls;
    while (poll < inner.polls + MODEL_CALLERS && poll->caller)
        poll++;
    if (poll == inner.polls + MODEL_CALLERS)
        return false;
    poll->format = format;
    size_t count = format >= FORMAT_LISTING ? 0 : world.scheduler.is_slurm && format ? 1 : MODEL_IDS;
    memcpy(poll->numbers, numbers, count * sizeof *numbers);
    world.waiting++;
    ask(poll);
    advance();
    return true;
}

void world_hang_up(void)
{
    Poll *poll = &RANDOM_OF(&world.random, inner.polls);
    if (poll->caller)
        release_poll(poll);
    advance();
}

static bool perform_one(void)
{
    if (!inner.begun_count)
        return false;
    Task **place = &inner.begun[random_below(&world.random, inner.begun_count)];
    Task *task = *place;
    *place = inner.begun[--inner.begun_count];
    TELL("work on the query of %.3f", in_seconds(task->began - HOUR));
    queue_perform(task);
    if (task->commands[REAL_FAILED])
        world.failure_ended = clock_now();
    return true;
}

bool world_perform(void)
{
    bool has_performed = perform_one();
    advance();
    return has_performed;
}

void world_pass_time(Duration duration)
{
    Moment until = clock_now() + duration;
    while (inner.present < until) {
        inner.present = earlier_of(later_of(inner.due, clock_now()), until);
        advance();
    }
}

void world_settle(void)
{
    Moment give_up = clock_now() + HOUR;
    while (world_perform() || world.waiting || inner.begun_count) {
        cr_assert_lt(clock_now(), give_up, "%zu callers wait for ever", world.waiting);
        if (world.waiting && !inner.begun_count)
            world_pass_time(100 * MILLISECOND);
    }
}

static void leave_mark(MarkKind kind, const char *command, char *payload, size_t size)
{
    uint64_t cluster = cluster_of(ARGV("SGE_ROOT=/nonexistent"));
    mark_leave(&(Mark){kind, cluster, 0, bytes_of(command), {payload, size}});
    free(payload);
}

uint64_t world_submit(bool through_shim, Duration lag)
{
    Scheduler *scheduler = &world.scheduler;
    if (scheduler->latest + 1 == MODEL_JOBS)
        return 0;
    uint64_t number = ++scheduler->latest;
    Moment now = clock_now();
    scheduler->jobs[number] = (ModelJob){.submitted = now, .visible = now + lag};
    TELL("submit %" PRIu64 " %s the shim", number, through_shim ? "through" : "around");
    if (!through_shim)
        return number;
    const char *command = scheduler->is_slurm ? "sbatch" : "qsub";
    char *line = formatted("%" PRIu64 "\n", number);
    leave_mark(MARK_SUBMIT_OUTPUT, command, line, strlen(line));
    leave_mark(MARK_SUBMIT_END, command, NULL, 0);
    world.marks++;
    return number;
}

void world_add_jobs(size_t count, bool of_others)
{
    for (; count > 0; count--)
        world.scheduler.jobs[world_submit(false, 0)].is_of_others = of_others;
    buffer_release(&world.story);
}

void world_change(uint64_t number, bool through_shim, bool kills)
{
    ModelJob *job = &world.scheduler.jobs[number];
    job->replaced[job->version] = clock_now();
    if (kills || job->version + 1 == MODEL_VERSIONS)
        job->ended = job->replaced[job->version];
    else
        job->version++;
    TELL("%s %" PRIu64 " %s the shim", job->ended ? "end" : "change", number,
         through_shim ? "through" : "around");
    if (!through_shim)
        return;
    char *id = formatted("%" PRIu64, number);
    leave_mark(MARK_CHANGE, world.scheduler.is_slurm ? "scancel" : "qdel", id, strlen(id) + 1);
    world.marks++;
}

/* Callers that wait ask the next proxy, as shims do. A killed proxy has not saved its invalidations. */
static void stop_proxy(bool is_killed)
{
    for (Poll *poll = inner.polls; poll < inner.polls + MODEL_CALLERS; poll++)
        if (poll->caller)
            caller_release(poll->caller);
    queue_cancel_running(&inner.cache->queue);
    while (perform_one())
        continue;
    if (is_killed)
        inner.cache->database.state = DATABASE_UNAVAILABLE;
    cache_close(inner.cache);
}

void world_restart(Restart restart, void (*while_down)(void))
{
    TELL("restart of kind %d", restart);
    stop_proxy(restart != RESTART_STOPPED);
    if (while_down)
        while_down();
    if (restart == RESTART_JOURNAL_LOST)
        unlinkat(inner.runtime.fd, RUNTIME_MARKS, 0);
    if (restart == RESTART_STORE_DAMAGED) {
        int fd = openat(inner.runtime.fd, RUNTIME_STORE, O_WRONLY | O_CLOEXEC);
        cr_assert(fd >= 0 && write_all(fd, bytes_of("this is not a database any more")) && close(fd) == 0);
    }
    inner.cache = cache_open(&inner.setup);
    for (Poll *poll = inner.polls; poll < inner.polls + MODEL_CALLERS; poll++)
        if (poll->caller)
            ask(poll);
    advance();
}

void world_begin(uint64_t seed, bool is_slurm)
{
    static const Runner RUNNER = {start_command, close_command};
    const struct passwd *account = getpwuid(geteuid());
    memset(&world, 0, sizeof world);
    world.random = (Random){seed};
    world.scheduler.is_slurm = is_slurm;
    world.scheduler.user = account ? duplicate(account->pw_name) : formatted("%u", (unsigned)geteuid());
    memset(&inner, 0, sizeof inner);
    inner.present = HOUR;
    clock_inject(read_present, sleep_in_worker);
    cr_assert(mkdtemp(strcpy(inner.folder, "/tmp/qshield-model-XXXXXX")) && chdir(inner.folder) == 0);
    /* Only a program that exists is run beside another. */
    cr_assert(close(creat("squeue", 0700)) == 0 && close(creat("sdiag", 0700)) == 0);
    unsetenv("SUDO_UID");
    unsetenv("HOME");
    setenv("QSHIELD_DIR", inner.folder, 1);
    cr_assert_eq(runtime_open(&inner.runtime), DIRECTORY_PRIVATE);
    inner.setup = (CacheSetup){
        .runtime = &inner.runtime,
        .settings = settings_open_at("none", geteuid(), geteuid(), ARGV("XDG_CONFIG_HOME=/nonexistent")),
        .usage = usage_open_at(inner.folder, "none"),
        .runner = &RUNNER,
        .start_work = begin_work,
    };
    inner.cache = cache_open(&inner.setup);
    advance();
}

void world_end(void)
{
    stop_proxy(false);
    usage_close(inner.setup.usage);
    settings_close(inner.setup.settings);
    runtime_close(&inner.runtime);
    clock_inject(NULL, NULL);
    free((char *)world.scheduler.user);
    buffer_release(&world.story);
    buffer_release(&world.commands);
    cr_assert_eq(chdir("/"), 0);
    must_run(ARGV("rm", "-rf", inner.folder));
}
