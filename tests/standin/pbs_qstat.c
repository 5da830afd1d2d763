/* qstat and qselect in the layout of OpenPBS 23.06, with job history on. */
#include "common/buffer.h"
#include "tests/standin/server.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_FINISHED = 35, STATUS_UNKNOWN = 153, STATUS_OUTAGE = 255 };

typedef struct {
    bool server;
    bool joined;
    bool history;
    bool full;
    bool wide;
    const char *user;
    int name_width;
} Query;

static char letter_of(JobState state)
{
    return "QHRSFFF"[state];
}

static void say_value(const Query *query, const StandinJob *job)
{
    char *value = job_value(job, VALUE_VARIABLES);
    Buffer text = {0};
    for (const char *at = value; *at; at++)
        buffer_add(&text, *at == '\n' && query->wide ? bytes_of("\\n") : (Bytes){at, 1});
    say("    Variable_List = "
        "PBS_O_HOME=/home/research,PBS_O_LANG=C.UTF-8,PBS_O_PATH=%s,%s%sPBS_O_HOST=node1\n",
        LONG_PATH, buffer_text(&text), text.size ? "," : "");
    buffer_release(&text);
    free(value);
}

static void say_record(const Query *query, const StandinJob *job)
{
    JobState state = job->state;
    bool ended = job_state_is_final(state);
    const char *submitted = date_text(date_of(job->submitted), "%a %b %e %T %Y");
    say("Job Id: %" PRIu64 ".node1\n"
        "    Job_Name = %s\n    Job_Owner = %s@node1\n    job_state = %c\n    queue = workq\n"
        "    server = node1\n    Checkpoint = u\n    ctime = %s\n    Error_Path = node1:/dev/null\n"
        "    Hold_Types = %c\n    Join_Path = oe\n    Keep_Files = n\n    Mail_Points = a\n"
        "    Output_Path = node1:/dev/null\n    Priority = %u\n    qtime = %s\n    Rerunable = True\n"
        "    Resource_List.ncpus = 1\n    Resource_List.nodect = 1\n    Resource_List.place = pack\n"
        "    Resource_List.select = 1:ncpus=1\n    substate = %d\n",
        number_of(job), job->name, job->owner, letter_of(state), submitted, state == JOB_HELD ? 'u' : 'n',
        job->revision, submitted, (const int[]){10, 20, 42, 43, 92, 93, 91}[state]);
    say_value(query, job);
    if (job->started)
        say("    exec_host = node1/0\n    stime = %s\n", date_text(date_of(job->started), "%a %b %e %T %Y"));
    if (ended)
        say("    obittime = %s\n", date_text(date_of(job->ended), "%a %b %e %T %Y"));
    if (ended && job->started)
        say("    Exit_status = %d\n", job->exit_status);
    say("    Submit_arguments = -j oe -o /dev/null /home/research/pipelines/step.sh\n"
        "    project = _pbs_project_default\n    Submit_Host = node1\n\n");
}

static void say_header(const Query *query)
{
    static const char RULE[] =
        "--------------------------------------------------------------------------------";
    if (query->full)
        return;
    bool has_ids = cluster->faults[FAULT_NO_IDS] == 0;
    int id_width = query->wide ? 29 : 16;
    if (has_ids)
        say("%-*s  ", id_width, "Job id");
    say("%-*s User              Time Use S Queue\n", query->name_width, "Name");
    if (has_ids)
        say("%.*s  ", id_width, RULE);
    say("%.*s ----------------  -------- - -----\n", query->name_width, RULE);
}

static void say_job(const Query *query, const StandinJob *job)
{
    if (query->full) {
        say_record(query, job);
        return;
    }
    char id[32];
    snprintf(id, sizeof id, "%" PRIu64 ".node1", number_of(job));
    if (cluster->faults[FAULT_NO_IDS] == 0)
        say("%-*s ", query->wide ? 30 : 17, id);
    say("%-*.*s %-16.16s  %8s %c workq           \n", query->name_width, query->name_width, job->name,
        job->owner, job->started ? "00:00:00" : "0", letter_of(job->state));
}

static const StandinJob *job_by_id(const char *id)
{
    Bytes rest = bytes_of(id);
    uint64_t number = 0;
    bool fits = bytes_take_number(&rest, &number) && (!rest.size || bytes_is(rest, ".node1"));
    return fits && id[0] != '0' ? job_visible(number) : NULL;
}

static const StandinJob *if_shown(const Query *query, const StandinJob *job)
{
    return job && (query->history || !job->ended) ? job : NULL;
}

static void fit_names(Query *query, const StandinJob *job)
{
    if (job && cluster->faults[FAULT_FIT_WIDTHS] != 0 && (int)strlen(job->name) > query->name_width)
        query->name_width = (int)strlen(job->name);
}

static int report_miss(const char *id)
{
    const char *after = id + strspn(id, "0123456789");
    const char *server = *after ? "" : ".node1";
    if (*after && strcmp(after, ".node1") != 0) {
        fprintf(stderr, "qstat: illegally formed job identifier: %s\n", id);
        return 1;
    }
    if (job_by_id(id)) {
        fprintf(stderr, "qstat: %s%s Job has finished, use -x or -H to obtain historical job information\n",
                id, server);
        return STATUS_FINISHED;
    }
    fprintf(stderr,
            cluster->faults[FAULT_WORDING] == 1   ? "qstat: Unknown Job Id %s%s (purged?)\n"
            : cluster->faults[FAULT_WORDING] != 0 ? "qstat: kein Job %s%s\n"
                                                  : "qstat: Unknown Job Id %s%s\n",
            id, server);
    return miss_status(STATUS_UNKNOWN);
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t first = strtoull(*(char *const *)a, NULL, 10);
    uint64_t second = strtoull(*(char *const *)b, NULL, 10);
    return (first > second) - (first < second);
}

static int show_ids(Query *query, char **ids, size_t count)
{
    if (query->joined)
        qsort(ids, count, sizeof *ids, compare_ids);
    for (size_t i = 0; i < count; i++)
        fit_names(query, if_shown(query, job_by_id(ids[i])));
    int status = 0;
    size_t shown = 0;
    for (size_t i = 0; i < count; i++) {
        const StandinJob *job = if_shown(query, job_by_id(ids[i]));
        if (job && (query->joined ? shown == 0 : i == 0))
            say_header(query);
        if (job)
            say_job(query, job);
        else if (!query->joined)
            status = report_miss(ids[i]);
        shown += job != NULL;
    }
    return query->joined && !shown ? report_miss(ids[count - 1]) : status;
}

static void show_all(Query *query)
{
    uint64_t count = cluster->count;
    for (uint64_t number = 1; number <= count; number++)
        fit_names(query, if_shown(query, job_visible(number)));
    for (uint64_t number = 1, shown = 0; number <= count; number++) {
        const StandinJob *job = if_shown(query, job_visible(number));
        if (!job || !job_belongs_to(job, query->user))
            continue;
        if (!shown++)
            say_header(query);
        say_job(query, job);
    }
}

static bool read_query(int argc, char **argv, Query *query)
{
    for (int option; (option = getopt(argc, argv, "BEfxwtu:")) != -1;) {
        query->server |= option == 'B';
        query->joined |= option == 'E';
        query->full |= option == 'f';
        query->history |= option == 'x';
        query->wide |= option == 'w';
        if (option == 'u')
            query->user = optarg;
        if (option == '?') {
            fputs("usage: qstat [-BEfxwt] [-u user] [job_identifier... | destination]\n", stderr);
            return false;
        }
    }
    query->name_width = cluster->faults[FAULT_FIT_WIDTHS] != 0 ? 4 : 16;
    return true;
}

static int report_outage(const char *command)
{
    fprintf(stderr, "Connection refused\n%s: cannot connect to server node1 (errno=15010)\n", command);
    return STATUS_OUTAGE;
}

int pbs_qstat(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        say("pbs_version = 23.06.06\n");
        return 0;
    }
    Query query = {0};
    if (!read_query(argc, argv, &query))
        return 2;
    if (!server_answers_query())
        return report_outage("qstat");
    if (query.server) {
        say("Server: node1\n    server_state = Active\n    total_jobs = %" PRIu64 "\n\n", cluster->count);
        return 0;
    }
    if (optind < argc && isdigit((unsigned char)argv[optind][0]))
        return show_ids(&query, argv + optind, (size_t)(argc - optind));
    show_all(&query);
    return 0;
}

int pbs_qselect(int argc, char **argv)
{
    Query query = {0};
    if (!read_query(argc, argv, &query))
        return 2;
    if (!server_answers_query())
        return report_outage("qselect");
    for (uint64_t number = 1; number <= cluster->count; number++)
        if (if_shown(&query, job_visible(number)) && job_belongs_to(job_visible(number), query.user))
            say("%" PRIu64 ".node1\n", number);
    return 0;
}
