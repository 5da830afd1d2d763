/*
 * The server's work for every mix of ids polled, own jobs and others' jobs. The cells of a stage poll at the
 * same time, each with a proxy of its own, and the meter tells their work apart. Jobs are queued, so that
 * they are watched. Rare polling leaves a cache nothing to save; frequent polling brings out the watch.
 */
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/bench/jobs.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/bench/server.h"
#include "tests/bench/workers.h"
#include "tests/support/logged.h"

#include <fcntl.h>
#include <unistd.h>

enum { FEW_JOBS = 10, MOST_POLLED = 1000, PAD = 1000, MOST_CELLS = 64, DIRECT_CALLS = 20 };
static const Work COLD_START = {300e3, 0.03};
static const char *const USERS[] = {"user1", "user2"};

typedef struct {
    size_t user;
    size_t ids;
    Pattern call;
    int period; /* seconds from one pass to the next */
    size_t commands;
    size_t calls;
    Work direct;
    Work shielded;
} Cell;

typedef struct {
    const Scheduler *scheduler;
    Server server;
    const char *server_file;
    Words jobs[2];  /* by user: those that can be polled */
    size_t held[2]; /* and how many the server holds */
    Cell *cells;
    size_t cell_count;
} Grid;

/* Own jobs first. */
static const char *id_of(const Grid *grid, const Cell *cell, size_t index)
{
    const Words *own = &grid->jobs[cell->user];
    return index < own->count ? own->items[index] : grid->jobs[!cell->user].items[index - own->count];
}

static void begin_metered(const Grid *grid)
{
    bench_begin(grid->scheduler, COUNTED);
    /* The wrappers are hard links to this file. */
    must_run(ARGV("cp", formatted("%s/meter", own_folder()), session_path("counted/counter")));
    require(symlink(grid->server_file, session_path("counted/server")) == 0, "cannot link the server: %m");
    environment_set(&session.environments[AROUND_SHIMS],
                    formatted("PATH=%s:%s", session_path("counted"),
                              environment_get(words_list(&session.environments[AROUND_SHIMS]), "PATH")));
}

static Work take_work(void)
{
    Buffer records = {0};
    read_file(session_path("counted/work"), 64 * MIB, &records);
    unlink(session_path("counted/work"));
    Work sum = {0};
    for (size_t at = 0; at + sizeof sum <= records.size; at += sizeof sum) {
        Work work;
        memcpy(&work, records.data + at, sizeof work);
        sum = (Work){sum.bytes + work.bytes, sum.cpu_seconds + work.cpu_seconds};
    }
    buffer_release(&records);
    return sum;
}

static void poll_one(const Grid *grid, const Cell *cell, Route route, size_t index)
{
    const char *id = id_of(grid, cell, index % cell->ids);
    Ran ran = ask(route, cell->call, id);
    require(ran.status == 0 && ran.out.size, "%s failed for job %s: %s", cell->call[0], id,
            buffer_text(&ran.err));
    ran_release(&ran);
}

static double excess(double shielded, double direct, double cold_start)
{
    return shielded > cold_start ? (shielded - cold_start) / direct : 0;
}

static void report_cell(const Grid *grid, const Cell *cell)
{
    double bytes = excess(cell->shielded.bytes, cell->direct.bytes, COLD_START.bytes);
    double cpu = excess(cell->shielded.cpu_seconds, cell->direct.cpu_seconds, COLD_START.cpu_seconds);
    Words words = words_from(cell->call);
    bool is_met = bytes <= 2 && cpu <= 2;
    report(formatted("%-22s %5zu %6zu %5zu %3d s", words_joined(&words), grid->held[cell->user],
                     grid->held[!cell->user], cell->ids, cell->period),
           "%5zu -> %-4zu %7.0f -> %-6.0f %6.0f -> %-5.0f %s", cell->calls, cell->commands,
           cell->direct.bytes / 1e3, cell->shielded.bytes / 1e3, cell->direct.cpu_seconds * 1e3,
           cell->shielded.cpu_seconds * 1e3, is_met ? "met" : "MISSED");
    if (!is_met)
        report_real_commands();
}

/* The direct calls all cost the same, so a sample of them is scaled up. */
static void run_cell(size_t index, void *context)
{
    const Grid *grid = context;
    Cell *cell = &grid->cells[index];
    act_as(USERS[cell->user]);
    begin_metered(grid);
    size_t passes = 1 + (is_short() ? 31 : 62) / (size_t)cell->period;
    cell->calls = passes * cell->ids;
    size_t sample = cell->calls < DIRECT_CALLS ? cell->calls : DIRECT_CALLS;
    for (size_t call = 0; call < sample; call++)
        poll_one(grid, cell, AROUND_SHIMS, call * cell->ids / sample);
    Work direct = take_work();
    double scale = (double)cell->calls / (double)sample;
    cell->direct = (Work){direct.bytes * scale, direct.cpu_seconds * scale};
    unlink(session.log);

    Moment began = clock_now();
    for (size_t pass = 0; pass < passes; pass++) {
        sleep_until(began + (Duration)pass * cell->period * SECOND);
        for (size_t call = 0; call < cell->ids; call++)
            poll_one(grid, cell, THROUGH_SHIMS, call);
    }
    await_rest();
    cell->shielded = take_work();
    cell->commands = real_status_commands();
    report_cell(grid, cell);
}

static void add_cells(Grid *grid, size_t user)
{
    static const struct {
        size_t ids;
        int period;
    } POLLING[] = {{1, 2}, {1, 31}, {4, 2}, {4, 31}, {40, 5}, {40, 31}, {1000, 31}};
    for (const Pattern *call = grid->scheduler->sliced; *call; call++)
        for (size_t i = 0; i < COUNT_OF(POLLING); i++)
            if (POLLING[i].ids <= grid->jobs[0].count + grid->jobs[1].count)
                grid->cells[grid->cell_count++] =
                    (Cell){.user = user, .ids = POLLING[i].ids, .call = *call, .period = POLLING[i].period};
}

/* Slurm's accounting hears of jobs a little later, and the meter would charge that to some call. */
static void await_quiet(const Server *server)
{
    Moment give_up = clock_now() + 2 * MINUTE;
    for (double bytes = COLD_START.bytes; bytes > COLD_START.bytes / 10 && clock_now() < give_up;) {
        Work before = server_work(server);
        clock_sleep(3 * SECOND);
        bytes = work_since(server, before).bytes;
    }
}

static void grow(Grid *grid, size_t user, size_t jobs)
{
    act_as(USERS[user]);
    session_set(formatted("USER=%s", USERS[user]));
    session_set(formatted("LOGNAME=%s", USERS[user]));
    Moment began = clock_now();
    size_t pads = grid->scheduler->pad && jobs > MOST_POLLED ? (jobs - MOST_POLLED) / PAD : 0;
    submit_many(grid->scheduler, (Plan){.deferred = true}, jobs - pads * PAD - grid->held[user],
                &grid->jobs[user]);
    while (pads--)
        change_jobs(AROUND_SHIMS, grid->scheduler->pad, &grid->jobs[user]);
    grid->held[user] = jobs;
    act_as(USERS[0]);
    report(formatted("%s has %zu jobs", USERS[user], jobs), "after %.0f s", in_seconds(clock_now() - began));
    await_quiet(&grid->server);
}

static void run_stage(Grid *grid, size_t users)
{
    grid->cell_count = 0;
    for (size_t user = 0; user < users; user++)
        add_cells(grid, user);
    report("call                     own others   ids every", "commands      server's kB       ms of CPU");
    side_by_side(grid->cell_count, run_cell, grid);
}

/* Twice the direct work is allowed, and a cold start. */
void measure_grid(const Scheduler *scheduler)
{
    size_t many = number_from_environment("BENCH_JOBS", is_short() ? 1000 : 10000);
    act_as("root");
    Server server = server_find(NULL);
    if (scheduler->rest)
        must_run(scheduler->rest);
    act_as(USERS[0]);
    bench_begin(scheduler, UNCOUNTED);
    Grid grid = {scheduler, server, session_path("server"), .cells = allocate(MOST_CELLS * sizeof(Cell))};
    int fd = open(grid.server_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    require(write_all(fd, (Bytes){(const char *)&server, sizeof server}), "cannot write %s: %m",
            grid.server_file);
    must_run(ARGV("chmod", "a+rx", session.directory));

    grow(&grid, 0, FEW_JOBS);
    if (!is_short())
        run_stage(&grid, 1);
    if (has_other_users()) {
        grow(&grid, 1, many);
        run_stage(&grid, 2);
    }
    if (!is_short() || !has_other_users()) {
        grow(&grid, 0, many);
        run_stage(&grid, 1);
    }
}
