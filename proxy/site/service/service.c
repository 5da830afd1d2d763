#include "proxy/site/service/service.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/version.h"
#include "proxy/cache/run/redis.h"
#include "proxy/daemon.h"
#include "proxy/settings/address.h"
#include "proxy/site/service/doors.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <unistd.h>

#define USUAL_INTERVAL (30 * SECOND)

typedef struct {
    Service service;
    Runtime runtime;
    int lock_fd;
    Doors doors;
    Daemon daemon;
    /* The cache's own settings. The site's limits are for users, and the collector keeps its own pace. */
    char interval[sizeof "QSHIELD_INTERVAL=18446744073709551615"];
    const char *variables[6];
    CacheSetup setup;
    Cache *cache;
    Server *server;
} Process;

static void read_site_file(Service *service)
{
    settings_reload(service->site_file);
    settings_resolve(service->site_file, NULL, NULL, &service->site);
}

static bool is_configured(Service *service, const char *scheduler, Buffer *problem)
{
    const char *wanted = service->site.service.user;
    if (geteuid() == 0 || getuid() == 0)
        buffer_add_text(problem, "it does not run as root; start it as an ordinary account");
    else if (!wanted[0])
        buffer_add_text(problem, SITE_FILE " has no [service] with a user; `qshield config` checks the file");
    else if (scheduler_find(&service->scheduler, scheduler, problem) &&
             strcmp(wanted, service->scheduler.account) != 0)
        buffer_printf(problem, "proxies trust only the account %s, which " SITE_FILE " names", wanted);
    return !problem->size;
}

static bool read_redis_address(Service *service, Buffer *problem)
{
    Words lines = {0};
    SecretFile file = secret_read_lines("redis", &lines, problem);
    if (file == SECRET_ABSENT)
        buffer_resize(problem, 0);
    else if (file == SECRET_READ &&
             (lines.count != 1 || !server_address_parse(lines.items[0], &(ServerAddress){0})))
        buffer_add_text(problem,
                        SECRETS_FOLDER "/redis must hold one line, such as redis://USER:PASSWORD@HOST");
    else if (file == SECRET_READ && REDIS_LACK)
        buffer_add_text(problem, SECRETS_FOLDER "/redis needs hiredis, which this qshield was built without");
    else if (file == SECRET_READ)
        service->redis = duplicate(lines.items[0]);
    words_release(&lines);
    return !problem->size;
}

/* The store holds all users' jobs, so it lies in a folder that only this account may enter. */
static bool claim_directory(Process *process, Buffer *problem)
{
    const char *socket = process->service.site.service.socket;
    const char *given = getenv("STATE_DIRECTORY");
    Runtime *runtime = &process->runtime;
    Bytes parent = given ? bytes_of(given) : (Bytes){socket, (size_t)(strrchr(socket, '/') - socket)};
    snprintf(runtime->path, sizeof runtime->path, "%.*s/private", BYTES_ARG(parent));
    DirectoryCheck check = private_directory_open(runtime->path, &runtime->fd);
    if (check != DIRECTORY_PRIVATE) {
        buffer_printf(problem, "cannot use the folder %s: %s", runtime->path, directory_problem(check));
        return false;
    }
    process->lock_fd = openat(runtime->fd, RUNTIME_LOCK, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (process->lock_fd < 0 || flock(process->lock_fd, LOCK_EX | LOCK_NB) != 0)
        buffer_printf(problem, "cannot lock %s: %s", runtime->path,
                      errno == EWOULDBLOCK ? "another service runs there" : strerror(errno));
    return !problem->size;
}

/* REST must not have the jobs listed more often than the collector would. */
static void pace_the_cache(Process *process)
{
    Duration interval = later_of(USUAL_INTERVAL, collector_period(&process->service.collector));
    snprintf(process->interval, sizeof process->interval, "QSHIELD_INTERVAL=%" PRId64, interval / SECOND + 1);
}

static void open_cache(Process *process)
{
    const char *const variables[] = {process->interval,       "QSHIELD_RATE=6000",       "QSHIELD_WATCH=none",
                                     "QSHIELD_KEEP_ENDED=1h", "QSHIELD_SHARED_DIR=none", NULL};
    memcpy((void *)process->variables, variables, sizeof variables);
    snprintf(process->interval, sizeof process->interval, "QSHIELD_INTERVAL=30");
    process->setup = (CacheSetup){.runtime = &process->runtime,
                                  .settings = settings_open_at("/nonexistent", 0, geteuid(), SITE_FILE_ALONE),
                                  .environment = process->variables,
                                  .usage = usage_open(process->runtime.path),
                                  .all_users_of = process->service.scheduler.dialect};
    process->cache = cache_open(&process->setup);
}

static void pass_on_diff(void *context, Bytes diff)
{
    Process *process = context;
    pace_the_cache(process);
    if (process->service.hosts)
        hosts_collected(process->service.hosts, diff);
}

static void open_parts(Process *process)
{
    Service *service = &process->service;
    service->wake_at = MOMENT_NEVER_DUE;
    service->answers = answers_open(&(AnswersSetup){process->cache, &service->scheduler, &service->site,
                                                    &service->states.owners, &service->has_news});
    collector_open(&service->collector,
                   &(CollectorSetup){process->cache, process->server->job_sources, &service->site,
                                     &service->states, pass_on_diff, process});
    if (service->redis)
        service->hosts = hosts_open(process->cache, service->redis, &service->collector, &service->states);
}

static Moment wake_visitors(Process *process)
{
    Service *service = &process->service;
    Moment now = clock_now();
    if (!service->has_news && !service->states.has_news && now < service->wake_at)
        return service->wake_at;
    service->has_news = service->states.has_news = false;
    service->wake_at = MOMENT_NEVER_DUE;
    listener_wake_all(&process->server->socket);
    return now;
}

static void serve(Process *process)
{
    Service *service = &process->service;
    log_line("qshield " QSHIELD_VERSION " serves %s to all users on %s",
             buffer_text(&service->scheduler.version), service->site.service.socket);
    while (!process->daemon.was_signalled) {
        read_site_file(service);
        Moment due = server_advance(process->server);
        due = earlier_of(due, collector_advance(&service->collector));
        due = earlier_of(due, service->hosts ? hosts_advance(service->hosts) : MOMENT_NEVER_DUE);
        due = earlier_of(due, answers_advance(service->answers));
        due = earlier_of(due, wake_visitors(process));
        loop_wait(&process->daemon.loop, earlier_of(due, usage_tick(process->setup.usage)));
    }
    log_line("leaving: it got a signal");
}

static void close_parts(Process *process)
{
    Service *service = &process->service;
    service->scheduler.is_closing = true;
    collector_stop(&service->collector);
    server_close(process->server);
    cache_close(process->cache);
    hosts_close(service->hosts);
    if (service->answers)
        answers_close(service->answers);
    collector_release(&service->collector);
    usage_close(process->setup.usage);
    settings_close(process->setup.settings);
}

static void run_in_directory(Process *process, Buffer *problem)
{
    size_t descriptor_limit = raise_descriptor_limit();
    open_cache(process);
    ServerSetup setup = {&process->daemon.loop, process->cache, &process->runtime, process->doors.socket_fd,
                         descriptor_limit};
    if (loop_watch(&process->daemon.loop, cache_descriptor(process->cache), EPOLLIN, NULL))
        process->server = server_open_for_guests(
            &setup, doors_guests(&process->doors, &process->service, descriptor_limit));
    if (process->server) {
        open_parts(process);
        serve(process);
    } else {
        buffer_printf(problem, "cannot serve HTTP%s",
                      process->service.has_tls ? "S: tls.key and tls.crt must be a pair, in PEM" : "");
    }
    close_parts(process);
}

static void release_service(Service *service)
{
    owners_release(&service->states.owners);
    accounts_release(&service->accounts);
    words_release(&service->tokens.list);
    scheduler_release(&service->scheduler);
    settings_close(service->site_file);
    free(service->redis);
}

bool service_run(const char *scheduler, Buffer *problem)
{
    Process *process = allocate(sizeof *process);
    Service *service = &process->service;
    process->runtime.fd = process->lock_fd = -1;
    service->site_file = settings_open(SITE_FILE_ALONE);
    read_site_file(service);
    if (is_configured(service, scheduler, problem) && read_redis_address(service, problem) &&
        claim_directory(process, problem) && doors_open(&process->doors, service, problem)) {
        if (daemon_begin(&process->daemon, &process->runtime, true))
            run_in_directory(process, problem);
        else
            buffer_add_text(problem, "cannot start");
        daemon_end(&process->daemon);
    }
    doors_release(&process->doors);
    release_service(service);
    runtime_close(&process->runtime);
    if (process->lock_fd >= 0)
        close(process->lock_fd);
    free(process);
    return !problem->size;
}
