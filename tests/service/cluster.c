#include "tests/service/cluster.h"

#include "common/commands.h"
#include "common/files.h"
#include "common/memory.h"
#include "proxy/cache/fetch/site_answers.h"
#include "proxy/cache/run/site_socket.h"
#include "shims/lookup.h"

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static const ServiceSettings SERVICE = {.user = "qshield", .socket = "/run/qshield/site.sock"};

typedef struct {
    int fds[3];
} Namespaces;

static struct {
    const char *dialect;
    char *lab;
    Namespaces outside; /* the lab, which may end every process that is in it */
    char *real_path;    /* PATH, with the commands that log themselves first */
    unsigned hosts;
    Process holders[MOST_HOSTS];
    Process services[MOST_HOSTS];
    Process redis;
} cluster;

/* $1 is the product's tree, $2 the test tools' and $3 the number of users. */
static const char MAKE_SITE[] =
    "set -e; exec 3<\"$1\" 4<\"$2\" 5<.; mount -t tmpfs -o mode=755 none /mnt; cd /mnt\n"
    "mkdir -p tree etc/upper etc/work home counted; cp -a /proc/self/fd/3/bin /proc/self/fd/3/libexec tree\n"
    "cp /proc/self/fd/4/standin .; cp -a /proc/self/fd/5/tests/labs /proc/self/fd/5/deploy .; chmod -R a+rX "
    ".\n"
    "mount -t overlay -o lowerdir=/etc,upperdir=etc/upper,workdir=etc/work overlay /etc\n"
    "mount -t tmpfs none /var/tmp; install -m 666 /dev/null log\n"
    "rm -rf /etc/qshield; mkdir -p /etc/qshield/service; sed -Ei '/^(user[0-9]+|qshield):/d' /etc/passwd "
    "/etc/group\n"
    "awk -v n=$3 'BEGIN { for (i = 0; i <= n; i++) { name = i ? \"user\" i : \"qshield\"; id = 64000 + i\n"
    "  print name \":x:\" id \":\" id \"::/mnt/home/\" name \":/bin/sh\" >>\"/etc/passwd\"\n"
    "  print name \":x:\" id \":\" >>\"/etc/group\"; if (i <= 100) print name } }' |\n"
    "while read -r name; do install -d -o $name -g $name home/$name; done\n";

static const char MAKE_STAND_IN[] = "ip link set lo up; /mnt/standin init /mnt/sge sge; cd /mnt/sge\n"
                                    "touch log history; chmod -R a+rwX .";

/* A lab may keep its sockets in /run, so only the service's folder is the host's own. */
static const char MAKE_HOST[] =
    "set -e; mount -t tmpfs none /dev/shm; mkdir -p /mnt/run$1/upper /mnt/run$1/work\n"
    "mount -t overlay -o lowerdir=/run,upperdir=/mnt/run$1/upper,workdir=/mnt/run$1/work overlay /run\n"
    "rm -rf /run/qshield; install -d -o qshield /run/qshield\n";

static const char LOG_COMMANDS[] =
    "for name in squeue sinfo scontrol sacct qstat qhost qselect bjobs bhosts; do\n"
    "  real=$(command -v $name) || continue\n"
    "  printf '#!/bin/sh\\necho \"$USER $ON_HOST %s $*\" >>/mnt/log\\nexec %s \"$@\"\\n' $name $real "
    ">/mnt/counted/$name\n"
    "done; chmod 755 /mnt/counted/*";

void cluster_do(const char *script)
{
    Ran ran = process_run((Launch){.argv = ARGV("sh", "-ec", script, "sh", cluster.lab)});
    if (ran.status != 0)
        errx(1, "%s: %s%s", script, buffer_text(&ran.out), buffer_text(&ran.err));
    ran_release(&ran);
}

static Namespaces namespaces_of(pid_t pid)
{
    static const char *const KINDS[] = {"net", "uts", "mnt"};
    Namespaces namespaces;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        char *path = formatted("/proc/%d/ns/%s", (int)pid, KINDS[i]);
        namespaces.fds[i] = open(path, O_RDONLY | O_CLOEXEC);
        free(path);
    }
    return namespaces;
}

static void enter(Namespaces namespaces)
{
    for (size_t i = 0; i < COUNT_OF(namespaces.fds); i++)
        if (setns(namespaces.fds[i], 0) != 0 || close(namespaces.fds[i]) != 0)
            err(1, "cannot enter a namespace");
}

/* Starts a script that prints a line when it is ready, and then only holds its namespaces. */
static Process start_holder(const char *const *argv)
{
    Process holder = process_start((Launch){.argv = argv});
    char byte;
    if (read(holder.out, &byte, 1) != 1) {
        Ran ran = process_finish(&holder, PATIENCE);
        errx(1, "cannot start %s: %s", argv[0], buffer_text(&ran.err));
    }
    return holder;
}

static void end_process(Process *process, int signal, int *status)
{
    if (!process->pid)
        return;
    kill(process->pid, signal);
    kill(process->pid, SIGCONT);
    Ran ran = process_finish(process, PATIENCE);
    if (status)
        *status = ran.status;
    if (getenv("TEST_KEEP"))
        fputs(buffer_text(&ran.err), stderr);
    ran_release(&ran);
    process->pid = 0;
}

static void enter_lab(void)
{
    unsetenv("SLURM_LAB_DIR");
    must_run(ARGV(cluster.lab, "up"));
    Process holder = start_holder(ARGV(cluster.lab, "run", "root", "sh", "-c", "echo; exec sleep 60"));
    Ran variables = process_run((Launch){.argv = ARGV(cluster.lab, "run", "root", "env", "-0")});
    for (Bytes entry, rest = buffer_bytes(&variables.out); bytes_take_field(&rest, '\0', &entry);)
        putenv(bytes_copy(entry));
    ran_release(&variables);
    cluster.outside = namespaces_of(gettid());
    enter(namespaces_of(holder.pid));
    end_process(&holder, SIGKILL, NULL);
}

static void enter_stand_in(void)
{
    if (unshare(CLONE_NEWNET) != 0)
        err(1, "cannot make a network namespace");
    setenv("PATH", "/mnt/sge/bin:/usr/bin:/bin:/usr/sbin:/sbin", 1);
    setenv("SGE_ROOT", "/mnt/sge", 1);
    cluster_do(MAKE_STAND_IN);
}

static void make_site(unsigned users)
{
    char *tools = realpath("/proc/self/exe", NULL);
    *strrchr(tools, '/') = '\0';
    char *tree = getenv("TEST_TREE") ? duplicate(getenv("TEST_TREE")) : formatted("%s/..", tools);
    char *count = formatted("%u", users);
    must_run(ARGV("sh", "-c", MAKE_SITE, "sh", tree, tools, count));
    free(count);
    free(tree);
    free(tools);
}

bool cluster_begin(const char *dialect, const char *lab, unsigned users)
{
    if (geteuid() != 0 || unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        return false;
    umask(022);
    cluster.dialect = dialect;
    cluster.lab = !lab ? NULL : lab[0] == '/' ? duplicate(lab) : realpath(lab, NULL);
    make_site(users);
    if (lab)
        enter_lab();
    else
        enter_stand_in();
    if (chdir(CLUSTER_ROOT) != 0)
        err(1, "cannot enter " CLUSTER_ROOT);
    cluster_do(LOG_COMMANDS);
    cluster.real_path = formatted("/mnt/counted:/mnt/tree/bin:%s", getenv("PATH"));
    must_run(ARGV("sh", "-c", MAKE_HOST, "sh", "0"));
    cluster.hosts = 1;
    atexit(cluster_end);
    set_site_file(SERVICE_SECTION);
    return true;
}

/* The proxies were started by our shims, and each has left its pid in its lock file. */
static const char END_PROXIES[] =
    "for lock in /mnt/home/*/run*/proxy.lock; do\n"
    "  [ ! -s $lock ] || flock -n $lock true || { kill $(cat $lock) || :; flock -w 60 $lock true; }\n"
    "done";

void cluster_end(void)
{
    if (!cluster.hosts)
        return;
    cluster.hosts = 0;
    cluster_do(END_PROXIES);
    for (unsigned host = 0; host < MOST_HOSTS; host++) {
        end_process(&cluster.services[host], SIGTERM, NULL);
        end_process(&cluster.holders[host], SIGKILL, NULL);
    }
    redis_end();
    if (!cluster.lab)
        return;
    enter(cluster.outside);
    must_run(ARGV(cluster.lab, "down"));
}

static void replace_file(const char *path, const char *text, uid_t owner, mode_t mode)
{
    int fd = open("/etc/qshield/draft", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (!write_all(fd, bytes_of(text)) || fchown(fd, owner, 0) != 0 || close(fd) != 0 ||
        rename("/etc/qshield/draft", path) != 0)
        err(1, "cannot write %s", path);
}

void set_site_file(const char *text)
{
    replace_file(SITE_FILE, text, 0, 0644);
}

void set_secret(const char *name, const char *text)
{
    char *path = formatted("/etc/qshield/service/%s", name);
    replace_file(path, text, SERVICE_UID, 0600);
    free(path);
}

/* Each host reaches host 0, where the scheduler and Redis are, as 10.8.0.1. */
unsigned host_add(void)
{
    static const char WIRE[] =
        "ip addr replace 10.8.0.1/32 dev lo; ip link add name hub$1 type veth peer name eth0 netns $2\n"
        "ip addr add 10.8.$1.1/24 dev hub$1; ip link set hub$1 up\n"
        "printf '127.0.0.1 localhost\\n10.8.0.1 node1\\n' >/mnt/hosts\n"
        "nsenter -t $2 -n -m sh -ec \"ip link set lo up; ip addr add 10.8.$1.2/24 dev eth0; ip link set eth0 "
        "up\n"
        "  ip route add 10.8.0.1 via 10.8.$1.1; mount --bind /mnt/hosts /etc/hosts\"";
    unsigned host = cluster.hosts++;
    char *number = formatted("%u", host);
    char *script = formatted("%s echo; exec sleep 3600", MAKE_HOST);
    cluster.holders[host] = start_holder(
        ARGV("setpriv", "--pdeathsig", "KILL", "unshare", "-n", "-m", "sh", "-c", script, "sh", number));
    char *pid = formatted("%d", (int)cluster.holders[host].pid);
    must_run(ARGV("sh", "-ec", WIRE, "sh", number, pid));
    free(pid);
    free(script);
    free(number);
    return host;
}

static Process start_as(const char *account, Place place, const char *const *argv)
{
    Words all = {0};
    if (place.host) {
        all = words_from(ARGV("nsenter", "-n", "-m", "-t"));
        words_adopt(&all, formatted("%d", (int)cluster.holders[place.host].pid));
    }
    Words become =
        words_from(ARGV("setpriv", "--reuid", account, "--regid", account, "--init-groups", "env", "-C"));
    words_add_all(&all, &become);
    words_release(&become);
    words_add(&all, CLUSTER_ROOT);
    words_adopt(&all, formatted("USER=%s", account));
    words_adopt(&all, formatted("HOME=/mnt/home/%s", account));
    words_adopt(&all, formatted("ON_HOST=%u", place.host));
    words_adopt(&all, formatted("QSHIELD_DIR=/mnt/home/%s/run%u", account, place.host));
    words_add(&all, "QSHIELD_IDLE_EXIT=2m");
    words_adopt(&all, place.is_direct ? formatted("PATH=%s", getenv("PATH"))
                      : place.user ? formatted("PATH=/mnt/tree/libexec/qshield/shims/%s:%s", cluster.dialect,
                                               cluster.real_path)
                                   : formatted("PATH=%s", cluster.real_path));
    for (; *argv; argv++)
        words_add(&all, *argv);
    Process process = process_start((Launch){.argv = words_list(&all)});
    words_release(&all);
    return process;
}

Process start_at(Place place, const char *const *argv)
{
    char account[sizeof "user4294967295"];
    snprintf(account, sizeof account, "user%u", place.user);
    return start_as(account, place, argv);
}

Ran run_at(Place place, const char *const *argv)
{
    Process process = start_at(place, argv);
    return process_finish(&process, PATIENCE);
}

bool prints_at(Place place, const char *const *argv, const char *text)
{
    Ran ran = run_at(place, argv);
    bool found = ran_printed(&ran, text);
    ran_release(&ran);
    return found;
}

static Words submit_command(const char *name)
{
    if (strcmp(cluster.dialect, "slurm") == 0)
        return words_from(ARGV("sbatch", "--parsable", "-H", "-o", "/dev/null", "-J", name));
    if (strcmp(cluster.dialect, "lsf") == 0)
        return words_from(ARGV("bsub", "-H", "-o", "/dev/null", "-J", name));
    if (strcmp(cluster.dialect, "sge") == 0)
        return words_from(ARGV("qsub", "-terse", "-h", "-b", "y", "-N", name));
    return words_from(ARGV("qsub", "-h", "-N", name));
}

uint64_t submit_held(unsigned user, const char *name, const char *const *options)
{
    Words argv = submit_command(name);
    for (; options && *options; options++)
        words_add(&argv, *options);
    if (strcmp(cluster.dialect, "slurm") == 0 || strcmp(cluster.dialect, "pbs") == 0)
        words_add(&argv, cluster.dialect[0] == 's' ? "--wrap" : "--");
    words_add(&argv, "/bin/true");
    Ran ran = run_at((Place){.user = user, .is_direct = true}, words_list(&argv));
    uint64_t number = 0;
    Bytes id = bytes_after(buffer_bytes(&ran.out), strcspn(buffer_text(&ran.out), "0123456789"));
    if (ran.status != 0 || !bytes_take_number(&id, &number))
        errx(1, "cannot submit %s: %s", name, buffer_text(&ran.err));
    ran_release(&ran);
    words_release(&argv);
    return number;
}

Process service_launch(unsigned host, const char *account)
{
    return start_as(account, (Place){.host = host}, ARGV("qshield", "site", "--scheduler", cluster.dialect));
}

static bool service_answers(unsigned host)
{
    ServiceSettings service = SERVICE;
    snprintf(service.socket, sizeof service.socket, "/proc/%d/root%s",
             (int)(host ? cluster.holders[host].pid : gettid()), SERVICE.socket);
    Buffer reply = {0};
    bool answers = site_post(&service, SITE_PING_PATH, (Bytes){0}, SECOND, &reply);
    buffer_release(&reply);
    return answers;
}

void service_start(unsigned host)
{
    Process *service = &cluster.services[host];
    *service = service_launch(host, "qshield");
    bool answers = false;
    WAIT_UNTIL((answers = service_answers(host)) || !process_is_alive(service->pid));
    if (!answers) {
        Ran ran = process_finish(service, SECOND);
        errx(1, "the service did not start: %s", buffer_text(&ran.err));
    }
}

pid_t service_pid(unsigned host)
{
    return cluster.services[host].pid;
}

int service_end(unsigned host, int signal)
{
    int status = 0;
    end_process(&cluster.services[host], signal, &status);
    return status;
}

static bool redis_answers(void)
{
    Ran ran = process_run((Launch){.argv = ARGV("redis-cli", "-p", REDIS_PORT, "PING")});
    bool answers = ran_printed(&ran, "NOAUTH");
    ran_release(&ran);
    return answers;
}

void redis_start(void)
{
    cluster_do("ip addr replace 10.8.0.1/32 dev lo");
    cluster.redis = process_start((Launch){
        .argv = ARGV("setpriv", "--pdeathsig", "KILL", "redis-server", "--port", REDIS_PORT, "--save", "",
                     "--protected-mode", "no", "--aclfile", "/mnt/deploy/redis-service.acl")});
    WAIT_UNTIL(redis_answers());
    set_secret("redis", "redis://qshield-site:PASSWORD@10.8.0.1:" REDIS_PORT "\n");
}

void redis_signal(int signal)
{
    kill(cluster.redis.pid, signal);
}

void redis_end(void)
{
    end_process(&cluster.redis, SIGKILL, NULL);
}

size_t commands_run_by(const char *account, unsigned host, const char *part)
{
    Buffer log = {0};
    read_file(CLUSTER_ROOT "/log", 256 * MIB, &log);
    char *start = host == ANY_HOST ? formatted("%s ", account) : formatted("%s %u ", account, host);
    size_t count = 0;
    for (Bytes line, rest = buffer_bytes(&log); bytes_take_line(&rest, &line);)
        count += bytes_starts(line, start) && bytes_has(line, part) && !bytes_ends(line, " -help\n") &&
                 !bytes_ends(line, " --version\n") && !bytes_ends(line, " -V\n");
    free(start);
    buffer_release(&log);
    return count;
}

/* The system call changes this thread alone. */
static void act_as(uid_t uid)
{
    if (syscall(SYS_setresuid, -1, uid, -1) != 0)
        err(1, "cannot become uid %u", (unsigned)uid);
}

int connect_as(unsigned user)
{
    struct sockaddr_un address = {AF_UNIX, "/run/qshield/site.sock"};
    act_as(SERVICE_UID + user);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "cannot connect to the service");
    act_as(0);
    return fd;
}

bool post_as(unsigned user, const char *path, Bytes body, Buffer *reply)
{
    act_as(SERVICE_UID + user);
    bool has_answered = site_post(&SERVICE, path, body, PATIENCE, reply);
    act_as(0);
    return has_answered;
}

static SiteReply ask_as(unsigned user, const char *path, SiteRequest request)
{
    static _Thread_local Buffer answer;
    request.dialect = cluster.dialect;
    request.waits = true;
    Buffer body = {0};
    site_encode_request(&request, &body);
    SiteReply reply;
    if (!post_as(user, path, buffer_bytes(&body), &answer) ||
        !site_decode_reply(buffer_bytes(&answer), &reply))
        reply = (SiteReply){SITE_NOT_NOW, .content = buffer_bytes(&answer)};
    buffer_release(&body);
    return reply;
}

SiteReply states_of(unsigned user)
{
    return ask_as(user, SITE_STATES_PATH,
                  (SiteRequest){.identity = cluster_of((const char *const *)environ), .command = ""});
}

SiteReply answer_since(Moment oldest, unsigned user, const char *const *argv)
{
    RealProgram real = {0};
    real_program_on_path(cluster.real_path, argv[0], &real);
    Invocation invocation = {argv[0], .environment = (const char *const *)environ, .home = "/",
                             .version = ""};
    SiteRequest request = {
        .identity = site_output_identity(dialect_named(cluster.dialect), &invocation, real.identity),
        .command = argv[0]};
    for (argv++; *argv; argv++)
        request.args[request.arg_count++] = *argv;
    request.oldest = oldest;
    return ask_as(user, SITE_ANSWER_PATH, request);
}

SiteReply answer_for(unsigned user, const char *const *argv)
{
    return answer_since(0, user, argv);
}
