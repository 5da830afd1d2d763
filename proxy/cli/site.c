#include "proxy/cli/site.h"

#include "common/commands.h"
#include "proxy/cache/fetch/site_answers.h"
#include "proxy/cache/run/probe.h"
#include "proxy/cache/run/site_socket.h"
#include "proxy/cli/arguments.h"
#include "proxy/site/service/service.h"

#include <jansson.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char HELP[] =
    "usage: qshield site [--scheduler NAME]\n"
    "\n"
    "Runs the site service in the foreground: one watch and one set of listings for all users of this host.\n"
    "It needs a [service] section in " SITE_FILE ", and the account that is named there.\n"
    "\n"
    "  --scheduler NAME   slurm, sge, pbs, torque or lsf, if PATH has the commands of several\n";

int site_main(int argc, char **argv)
{
    Bytes option = bytes_of(argc > 1 ? argv[1] : NULL);
    const char *scheduler = argc == 3 && bytes_is(option, "--scheduler")              ? argv[2]
                            : argc == 2 && bytes_take_prefix(&option, "--scheduler=") ? option.data
                                                                                      : NULL;
    if (!scheduler)
        read_only_flag(argc, argv, HELP, NULL);
    Buffer problem = {0};
    bool has_served = service_run(scheduler, &problem);
    if (!has_served)
        fprintf(stderr, "qshield site: %s\n", buffer_text(&problem));
    buffer_release(&problem);
    return has_served ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool has(const json_t *status, const char *name)
{
    return json_is_true(json_object_get(status, name));
}

static json_t *ask_about(const ServiceSettings *service, const Dialect *dialect, const RealProgram *program)
{
    const char *const *environment = (const char *const *)environ;
    const struct passwd *account = getpwuid(geteuid());
    Invocation invocation = {.command = dialect->probe_program,
                             .environment = environment,
                             .user = account ? account->pw_name : "",
                             .home = account ? account->pw_dir : "/",
                             .version = ""};
    SiteRequest request = {.identity = cluster_of(environment),
                           .known = site_output_identity(dialect, &invocation, program->identity),
                           .dialect = dialect->name,
                           .command = ""};
    Buffer body = {0};
    Buffer reply = {0};
    site_encode_request(&request, &body);
    bool has_answered = site_post(service, SITE_STATUS_PATH, buffer_bytes(&body), SITE_PATIENCE, &reply);
    json_t *status = has_answered ? json_loads(buffer_text(&reply), 0, NULL) : NULL;
    if (!json_is_object(status)) {
        json_decref(status);
        status = json_pack("{s:s}", "problem", has_answered ? "its reply is garbled" : buffer_text(&reply));
    }
    buffer_release(&body);
    buffer_release(&reply);
    return status;
}

/* It runs no probe: it offers each dialect whose program is on PATH, until the service takes one. */
static json_t *ask_service(const ServiceSettings *service)
{
    json_t *status = NULL;
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        RealProgram program;
        if (has(status, "same_cluster") || json_object_get(status, "problem") ||
            !real_program_on_path(getenv("PATH"), (*dialect)->probe_program, &program))
            continue;
        json_decref(status);
        status = ask_about(service, *dialect, &program);
    }
    status = status ? status : json_pack("{s:s}", "problem", "no scheduler's commands are on your PATH");
    json_object_set_new(status, "used", json_boolean(has(status, "same_cluster")));
    return status;
}

/* NULL if the site has no service; else an object with `used`, and with `problem` if it did not answer. */
static json_t *site_service_status(void)
{
    Settings settings;
    SettingsSources *sources = settings_open(SITE_FILE_ALONE);
    settings_resolve(sources, NULL, NULL, &settings);
    settings_close(sources);
    return settings.service.user[0] ? ask_service(&settings.service) : NULL;
}

void print_service_status(void)
{
    json_t *status = site_service_status();
    if (has(status, "used"))
        printf("%-15swatches the cluster, with a gap of %.1f s\n", "site service",
               json_number_value(json_object_get(status, "gap")));
    else if (status)
        printf("%-15snot used; `qshield doctor` says why\n", "site service");
    json_decref(status);
}

static void examine_used_service(Findings *findings, const json_t *status)
{
    findings_add(findings, FINE, NULL, "the site service watches the cluster, with a gap of %.1f s",
                 json_number_value(json_object_get(status, "gap")));
    if (has(status, "failing"))
        findings_add(findings, NOTE, "an admin can read why in the service's log",
                     "the site service cannot list the cluster's jobs, so your proxy watches your own");
    else if (json_is_number(json_object_get(status, "age")) && !has(status, "sees_jobs"))
        findings_add(findings, NOTE, "if there are jobs, an admin must let the service's account see them",
                     "the site service sees no user's jobs, so your proxy runs its own job queries");
    if (!has(status, "same_output"))
        findings_add(
            findings, NOTE,
            "unset TZ and the scheduler's variables, or ask an admin to give them to the service",
            "you get no shared answers: your variables, default options or commands are not the service's");
}

void examine_service(Findings *findings)
{
    json_t *status = site_service_status();
    const char *problem = json_string_value(json_object_get(status, "problem"));
    if (problem)
        findings_add(findings, NOTE, "nothing is lost but load: your proxy runs its own queries",
                     "the site service is not used: %s", problem);
    else if (has(status, "used"))
        examine_used_service(findings, status);
    else if (status)
        findings_add(findings, NOTE,
                     "if it is one cluster, give the service your variables, such as SLURM_CONF or SGE_ROOT",
                     "the site service is not used: it watches another cluster than your environment names");
    json_decref(status);
}
