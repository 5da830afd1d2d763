#include "proxy/cli/doctor.h"

#include "proxy/base/limits.h"
#include "proxy/base/log.h"
#include "proxy/base/version.h"
#include "proxy/cache/probe.h"
#include "proxy/cli/arguments.h"
#include "proxy/cli/control.h"
#include "proxy/home.h"
#include "proxy/site/shared_budget.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LOW_SPACE (16 * MIB)

static const char HELP[] =
    "usage: qshield doctor\n"
    "\n"
    "Says what was detected, what is wrong and how to mend it. It asks no server of the\n"
    "scheduler, and exits with 1 if it finds a problem.\n";

typedef enum { FINE, NOTE, PROBLEM, GRADES } Grade;

typedef struct {
    unsigned findings[GRADES];
} Doctor;

/* `remedy` may be NULL. */
__attribute__((format(printf, 4, 5))) static void find(Doctor *doctor, Grade grade, const char *remedy,
                                                       const char *format, ...)
{
    static const char *const LABELS[GRADES] = {"ok", "note", "problem"};
    doctor->findings[grade]++;
    printf("%-9s", LABELS[grade]);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    if (remedy)
        printf("%-9s%s\n", "", remedy);
}

static void examine_scheduler(void *doctor, const FoundScheduler *found)
{
    const char *command = found->dialect->probe_program;
    Buffer version = {0};
    add_printable(&version, buffer_bytes(&found->version));
    find(doctor, FINE, NULL, "%s (%s): %s", found->dialect->title, buffer_text(&version),
         found->program.path);
    buffer_release(&version);
    if (shim_comes_first(getenv("PATH"), command))
        find(doctor, FINE, NULL, "%s goes through its shim", command);
    else
        find(doctor, NOTE, "Start your tool with `qshield run -- COMMAND`, or do `eval \"$(qshield env)\"`.",
             "%s does not go through a shim in this shell", command);
}

static void examine_installation(Doctor *doctor)
{
    char shim[PATH_MAX];
    if (path_from_executable("../libexec/qshield/shim", shim) && access(shim, X_OK) == 0)
        find(doctor, FINE, NULL, "qshield " QSHIELD_VERSION ", with its shim %s", shim);
    else
        find(doctor, PROBLEM, "Install qshield again, and keep its bin and libexec folders together.",
             "cannot run the shim %s: %m", shim);
    if (!each_scheduler((const char *const *)environ, examine_scheduler, doctor))
        find(doctor, PROBLEM, "Put the scheduler's commands on PATH, and then qshield's shims before them.",
             "found no Grid Engine, PBS, Torque, LSF or Slurm on PATH");
}

static void examine_settings(Doctor *doctor)
{
    const char *const *environment = (const char *const *)environ;
    SettingsSources *sources = settings_open(environment);
    Settings settings;
    settings_resolve(sources, environment, NULL, &settings);
    Words problems = {0};
    settings_problems(sources, environment, &problems);
    for (size_t i = 0; i < problems.count; i++)
        find(doctor, PROBLEM,
             i + 1 < problems.count ? NULL : "Correct that; `qshield config` shows what stands in meanwhile.",
             "%s", problems.items[i]);
    find(doctor, FINE, NULL, "a round lasts %g s; the budget is %g real commands a minute, and %g saved up",
         in_seconds(settings.interval), settings.rate, settings.burst);
    Buffer cause = {0};
    if (settings.shared_budget[0] && shared_budget_check(&settings, &cause))
        find(doctor, FINE, NULL, "the site's shared budget answers");
    else if (settings.shared_budget[0])
        find(doctor, PROBLEM, "Tell your admin. This host's limits apply meanwhile, and no call fails.",
             "cannot use the site's shared budget: %s", buffer_text(&cause));
    buffer_release(&cause);
    words_release(&problems);
    settings_close(sources);
}

static void examine_views(Doctor *doctor, json_t *views)
{
    for (size_t i = 0; i < json_array_size(views); i++) {
        const char *command = NULL;
        const char *reason = NULL;
        if (json_unpack(json_array_get(views, i), "{s:s, s:s}", "command", &command, "reason", &reason) == 0)
            find(doctor, NOTE,
                 "Answers are right, but each different call costs a real command. Please report this.",
                 "`%s` is cached whole and not sliced: %s", command, reason);
    }
}

static void examine_proxy(Doctor *doctor, const Runtime *runtime)
{
    HttpResponse response;
    Contact contact = request_of_proxy("GET", "/v1/status", IF_RUNNING, &response);
    json_t *status =
        contact == CONTACT_MADE ? json_loadb(response.body.data, response.body.size, 0, NULL) : NULL;
    const char *version = json_string_value(json_object_get(status, "version"));
    int pid = (int)runtime_proxy_pid(runtime);
    if (version)
        find(doctor, FINE, NULL, "the proxy, version %s, runs as process %d", version, pid);
    else if (contact == CONTACT_NO_PROXY || contact == CONTACT_LOST)
        find(doctor, FINE, NULL, "no proxy is running; the next call through the shims starts one");
    else
        find(doctor, PROBLEM, "End it with `kill -9`; nothing is lost, and the next call starts another.",
             "the proxy, process %d, is stopped or does not answer", pid);
    examine_views(doctor, json_object_get(status, "views"));
    json_decref(status);
    buffer_release(&response.raw);
}

static void examine_directory(Doctor *doctor)
{
    static const char REMEDY[] = "Mend that, or set QSHIELD_DIR to a new directory on a local disk. "
                                 "Until then nothing is cached.";
    Runtime runtime;
    Buffer cause = {0};
    struct statvfs disk;
    if (!home_open(&runtime, &cause))
        find(doctor, PROBLEM, REMEDY, "cannot use the runtime directory %s: %s", runtime.path,
             buffer_text(&cause));
    else if (fstatvfs(runtime.fd, &disk) == 0 && disk.f_blocks && disk.f_bavail * disk.f_frsize < LOW_SPACE)
        find(doctor, PROBLEM, REMEDY, "the disk of the runtime directory %s is all but full", runtime.path);
    else
        find(doctor, FINE, NULL, "the runtime directory %s is private; the log is " RUNTIME_LOG " in it",
             runtime.path);
    if (runtime.fd >= 0)
        examine_proxy(doctor, &runtime);
    runtime_close(&runtime);
    buffer_release(&cause);
}

int doctor_main(int argc, char **argv)
{
    read_only_flag(argc, argv, HELP, NULL);
    Doctor doctor = {0};
    examine_installation(&doctor);
    examine_settings(&doctor);
    examine_directory(&doctor);
    return doctor.findings[PROBLEM] ? EXIT_FAILURE : EXIT_SUCCESS;
}
