#include "tests/site/world.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "proxy/settings/settings.h"
#include "tests/site/server.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

/* Everything lives on a tmpfs here, so nothing outlasts the test's processes. */
#define WORLD "/mnt"

static const char HOME[] = "HOME=" WORLD "/home";
static const char SHIMS_PATH[] =
    "PATH=" WORLD "/tree/libexec/qshield/shims/sge:" WORLD "/tree/bin:" WORLD "/counted:/usr/bin:/bin";

static bool begun;
static char jobs[WORLD_JOBS][24];
static int syslog_fd;
static Buffer syslog_text;

/* /dev is replaced for the sake of /dev/log and /dev/shm. */
static const char SET_UP[] =
    "set -e; exec 3<\"$1\"; mount -t tmpfs -o mode=755 none " WORLD "; cd " WORLD "\n"
    "mkdir -p tree etc/upper etc/work dev/shm; mkdir -m 1777 home\n"
    "cp -a /proc/self/fd/3/bin /proc/self/fd/3/libexec tree; chmod -R a+rX tree\n"
    "cp /proc/self/fd/3/tests/standin /proc/self/fd/3/tests/counter .\n"
    "mount -t overlay -o lowerdir=/etc,upperdir=etc/upper,workdir=etc/work overlay /etc\n"
    "[ -z \"$SITE_REAL_SCHEDULER\" ] || mount --bind \"$SGE_ROOT/hosts\" /etc/hosts\n"
    "rm -rf /etc/qshield; mkdir /etc/qshield\n"
    "for n in 1 2; do id user$n || echo user$n:x:6420$n:6420$n::/:/bin/sh >>/etc/passwd; done\n"
    "for node in null urandom; do touch dev/$node; mount --bind /dev/$node dev/$node; done\n"
    "mount -t tmpfs none dev/shm; mount --rbind dev /dev\n"
    "[ \"$SITE_REAL_SCHEDULER\" ] || { ./standin init " WORLD "/sge sge; PATH=" WORLD "/sge/bin:$PATH; }\n"
    "./counter counted qstat qhost qsub qdel; touch counted/log; chmod 666 counted/log\n"
    "[ \"$SITE_REAL_SCHEDULER\" ] || { touch sge/log sge/history; chmod -R a+rwX sge; }\n";

static void listen_as_syslog(void)
{
    struct sockaddr_un address = {AF_UNIX, _PATH_LOG};
    syslog_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    cr_assert(bind(syslog_fd, (struct sockaddr *)&address, sizeof address) == 0 &&
              chmod(_PATH_LOG, 0666) == 0);
}

static void submit_jobs(void)
{
    for (size_t i = 0; i < WORLD_JOBS; i++) {
        Ran ran = run_as("user1", 0, ARGV("counted/qsub", "-terse", "-h", "-b", "y", "-N", "held", "true"));
        cr_assert_eq(ran.status, 0, "%s", buffer_text(&ran.err));
        snprintf(jobs[i], sizeof jobs[i], "%.*s", BYTES_ARG(bytes_trim(buffer_bytes(&ran.out))));
        ran_release(&ran);
    }
}

void world_isolate(void)
{
    if (geteuid() != 0 || unshare(CLONE_NEWNS) != 0)
        cr_skip_test("only root can make a site of its own");
    cr_assert_eq(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
}

void world_begin(void)
{
    world_isolate();
    umask(022);
    char *build = realpath("/proc/self/exe", NULL);
    cr_assert(build);
    build[strlen(build) - strlen("/tests/site")] = '\0';
    must_run(ARGV("sh", "-c", SET_UP, "sh", build));
    free(build);
    if (!getenv("SITE_REAL_SCHEDULER"))
        setenv("SGE_ROOT", WORLD "/sge", 1);
    begun = true;
    listen_as_syslog();
    submit_jobs();
}

void world_end(void)
{
    glob_t places = {0};
    server_end();
    if (!begun || glob(WORLD "/home/user?-*", 0, NULL, &places) != 0)
        return;
    for (size_t i = 0; i < places.gl_pathc; i++) {
        char *name = basename(places.gl_pathv[i]);
        char *place = strchr(name, '-');
        *place++ = '\0';
        Ran ran = run_as(name, (unsigned)strtoul(place, NULL, 10), ARGV("qshield", "stop"));
        ran_release(&ran);
    }
    globfree(&places);
}

void world_set_site_file(const char *text)
{
    int fd = open(SITE_FILE ".new", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    cr_assert(write_all(fd, bytes_of(text)) && close(fd) == 0 && rename(SITE_FILE ".new", SITE_FILE) == 0);
}

const char *world_job(unsigned index)
{
    return jobs[index % WORLD_JOBS];
}

size_t world_real_commands(void)
{
    Buffer log = {0};
    read_file(WORLD "/counted/log", 64 * MIB, &log);
    size_t count = 0;
    for (Bytes line, rest = buffer_bytes(&log); bytes_take_line(&rest, &line);)
        count += !bytes_starts(line, "qsub") && !bytes_starts(line, "qdel") &&
                 !bytes_ends(line, " -help\n") && !bytes_ends(line, " --version\n");
    buffer_release(&log);
    return count;
}

static const char *syslog_so_far(void)
{
    char line[1024];
    for (ssize_t size; (size = recv(syslog_fd, line, sizeof line, 0)) > 0;)
        buffer_printf(&syslog_text, "%.*s\n", (int)size, line);
    return buffer_text(&syslog_text);
}

bool syslog_gets(const char *text)
{
    WAIT_UNTIL(strstr(syslog_so_far(), text));
    return strstr(syslog_so_far(), text);
}

void become_another_host(void)
{
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/dev/shm", "tmpfs", 0, NULL) != 0)
        abort();
}

Ran run_as(const char *user, unsigned place, const char *const *argv)
{
    Words all = words_from(ARGV("setpriv", "--reuid", user, "--regid", "65534", "--clear-groups", "env", "-C",
                                WORLD, SHIMS_PATH, HOME, "QSHIELD_IDLE_EXIT=1m"));
    words_adopt(&all, formatted("QSHIELD_DIR=" WORLD "/home/%s-%u", user, place));
    for (; *argv; argv++)
        words_add(&all, *argv);
    Ran ran = process_run((Launch){.argv = words_list(&all)});
    words_release(&all);
    return ran;
}

bool prints(const char *user, unsigned place, const char *const *argv, const char *text)
{
    Ran ran = run_as(user, place, argv);
    bool found = ran.status == 0 && (!*text || ran_printed(&ran, text));
    if (!found && !*text)
        fprintf(stderr, "status %d: %s%s", ran.status, buffer_text(&ran.out), buffer_text(&ran.err));
    ran_release(&ran);
    return found;
}
