/* qstat and qhost in the layout of Son of Grid Engine 8.1.9. */
#include "common/buffer.h"
#include "tests/standin/server.h"
#include "tests/support/recording.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XML_DECLARATION "<?xml version='1.0'?>\n"
#define USAGE "SGE 8.1.9\nusage: qstat [options]\n        (a stand-in)\n"
#define UNREACHABLE "unable to send message to qmaster using port 6444 on host node1: got send error"

typedef struct {
    bool xml;
    bool requests;
    const char *states;
    const char *user;
    const char *ids;
} Query;

static const char *escaped(const char *text)
{
    static const char SPECIAL[] = "<>&\"'";
    static const char *const ENTITIES[] = {"%lt;", "&gt;", "&amp;", "&quot;", "&apos;"};
    static Buffer result;
    buffer_resize(&result, 0);
    for (; *text; text++) {
        const char *special = strchr(SPECIAL, *text);
        buffer_add(&result, special ? bytes_of(ENTITIES[special - SPECIAL]) : (Bytes){text, 1});
    }
    return buffer_text(&result);
}

static void say_details(const StandinJob *job, int label_width)
{
    char *value = job_value(job, VALUE_VARIABLES);
    say("==============================================================\n");
    if (cluster->faults[FAULT_NO_IDS] == 0)
        say("job_number:                 %" PRIu64 "\n", number_of(job));
    say("submission_time:            %s\n"
        "owner:                      %s\n"
        "uid:                        1001\n"
        "group:                      research\n"
        "sge_o_home:                 /home/research\n"
        "sge_o_path:                 %s\n"
        "sge_o_shell:                /bin/bash\n"
        "sge_o_workdir:              /home/research/pipelines/variant-calling/work\n"
        "sge_o_host:                 node1\n"
        "account:                    sge\n"
        "merge:                      y\n"
        "notify:                     FALSE\n"
        "job_name:                   %*s\n"
        "stdout_path_list:           NONE:NONE:/dev/null\n"
        "jobshare:                   %u\n"
        "env_list:                   TERM=NONE%s%s\n"
        "script_file:                sleep\n"
        "binding:                    NONE\n"
        "job_type:                   binary\n"
        "%s",
        date_text(date_of(job->submitted), "%a %b %e %T %Y"), job->owner, LONG_PATH, label_width, job->name,
        job->revision, *value ? "," : "", value,
        job->state == JOB_RUNNING
            ? "usage    1:                 cpu=00:00:00, mem=0.00000 GB s, io=0.00000 GB\n"
        : job->state == JOB_HELD ? "scheduling info:            Job is in hold state\n"
                                 : "scheduling info:            All queues are full\n");
    free(value);
}

static void say_xml_path(const StandinJob *job, Value value, const char *list)
{
    char *path = job_value(job, value);
    if (*path && list)
        say("      <%s>\n        <path_list>\n          <PN_path>%s</PN_path>\n        </path_list>\n      "
            "</%s>\n",
            list, escaped(path), list);
    else if (*path)
        say("      <JB_cwd>%s</JB_cwd>\n", escaped(path));
    free(path);
}

static void say_xml_error(const StandinJob *job)
{
    char *path = job_value(job, VALUE_WORK_DIR);
    say("      <JB_ja_tasks>\n"
        "        <ulong_sublist>\n"
        "          <JAT_task_number>1</JAT_task_number>\n"
        "          <QIM_message>error: can&apos;t chdir to %s: No such file or directory</QIM_message>\n"
        "        </ulong_sublist>\n"
        "      </JB_ja_tasks>\n",
        escaped(path));
    free(path);
}

static void say_xml_details(const StandinJob *job)
{
    char *value = job_value(job, VALUE_VARIABLES);
    say("    <element>\n"
        "      <JB_job_number>%" PRIu64 "</JB_job_number>\n"
        "      <JB_submission_time>%" PRId64 "</JB_submission_time>\n"
        "      <JB_owner>%s</JB_owner>\n"
        "      <JB_job_name>%s</JB_job_name>\n"
        "      <JB_jobshare>%u</JB_jobshare>\n",
        number_of(job), date_of(job->submitted), job->owner, escaped(job->name), job->revision);
    say_xml_path(job, VALUE_STDOUT, "JB_stdout_path_list");
    say_xml_path(job, VALUE_STDERR, "JB_stderr_path_list");
    say_xml_path(job, VALUE_WORK_DIR, NULL);
    if (job->in_error)
        say_xml_error(job);
    say("      <JB_env_list>\n"
        "        <job_sublist>\n"
        "          <VA_value>%s</VA_value>\n"
        "        </job_sublist>\n"
        "      </JB_env_list>\n"
        "    </element>\n",
        escaped(value));
    free(value);
}

static int say_miss(const Query *query)
{
    Bytes list = bytes_of(query->ids);
    Bytes id;
    if (query->xml) {
        say(XML_DECLARATION "<unknown_jobs >\n");
        while (bytes_take_field(&list, ',', &id))
            say("    <ST_name>%.*s</ST_name>\n", BYTES_ARG(id));
        say("</unknown_jobs>\n");
        return 0;
    }
    fputs(cluster->faults[FAULT_WORDING] == 1   ? "Following jobs do not exist here any more: \n"
          : cluster->faults[FAULT_WORDING] != 0 ? "Keine solchen Jobs: \n"
                                                : "Following jobs do not exist: \n",
          stderr);
    while (bytes_take_field(&list, ',', &id))
        fprintf(stderr, "%.*s%s", BYTES_ARG(id), list.size ? ", " : "\n");
    return miss_status(1);
}

static JobKeys live_jobs_named(const char *ids)
{
    JobKeys found = {0};
    Bytes id;
    for (Bytes list = bytes_of(ids); bytes_take_field(&list, ',', &id);) {
        uint64_t first = 1;
        bool by_number = bytes_take_number(&id, &first);
        for (uint64_t number = first; number <= (by_number ? first : cluster->count); number++) {
            const StandinJob *job = job_visible(number);
            if (job && !job->ended && (by_number || bytes_is(id, "*") || bytes_is(id, job->name)))
                keys_add(&found, job_plain(number));
        }
    }
    keys_sort(&found);
    return found;
}

static int show_details(const Query *query)
{
    JobKeys found = live_jobs_named(query->ids);
    if (!found.count)
        return say_miss(query);
    int widest = 0;
    for (size_t i = 0; i < found.count && cluster->faults[FAULT_FIT_WIDTHS] != 0; i++)
        widest = (int)later_of(widest, (int)strlen(cluster->jobs[job_number(found.items[i]) - 1].name));
    if (query->xml)
        say(XML_DECLARATION "<detailed_job_info  xmlns:xsd=\"detailed_job_info.xsd\">\n  <djob_info>\n");
    for (size_t i = 0; i < found.count; i++) {
        const StandinJob *job = &cluster->jobs[job_number(found.items[i]) - 1];
        query->xml ? say_xml_details(job) : say_details(job, widest);
    }
    if (query->xml)
        say("  </djob_info>\n  <messages>\n    <element>\n    </element>\n  "
            "</messages>\n</detailed_job_info>\n");
    return 0;
}

static void say_row(const Query *query, const StandinJob *job, JobState state)
{
    static bool has_header;
    bool runs = state == JOB_RUNNING;
    const char *letters = runs                  ? "r"
                          : state == JOB_HELD   ? (job->in_error ? "Eqw" : "hqw")
                          : state == JOB_QUEUED ? "qw"
                                                : "z";
    int64_t date = date_of(runs ? job->started : job->submitted);
    if (query->xml) {
        const char *tag = runs ? "JAT_start_time" : "JB_submission_time";
        say("    <job_list state=\"%s\">\n"
            "      <JB_job_number>%" PRIu64 "</JB_job_number>\n"
            "      <JAT_prio>0.50000</JAT_prio>\n"
            "      <JB_name>%s</JB_name>\n"
            "      <JB_owner>%s</JB_owner>\n"
            "      <state>%s</state>\n"
            "      <%s>%s</%s>\n"
            "      <queue_name>%s</queue_name>\n"
            "      <slots>1</slots>\n",
            runs              ? "running"
            : *letters == 'z' ? "zombie"
                              : "pending",
            number_of(job), escaped(job->name), job->owner, letters, tag, date_text(date, "%FT%T"), tag,
            runs ? "all.q@node1" : "");
        if (query->requests)
            say("      <full_job_name>%s</full_job_name>\n", escaped(job->name));
        say("    </job_list>\n");
        return;
    }
    if (!has_header)
        say("job-ID  prior   name       user         state submit/start at     queue                         "
            " "
            "slots ja-task-ID \n"
            "------------------------------------------------------------------------------------------------"
            "-"
            "----------------\n");
    has_header = true;
    say("%7" PRIu64 " 0.50000 %-10.10s %-12.12s %-5s %s %-30s     1        \n", number_of(job), job->name,
        job->owner, letters, date_text(date, "%m/%d/%Y %T"), runs ? "all.q@node1" : "");
}

/* One look at each job's state, so that none falls between two sections while it changes. */
static void show_listing(const Query *query)
{
    enum { ENDED_JOBS_LISTED = 100 };
    uint64_t count = cluster->count;
    Buffer sections = {0};
    char *section_of = buffer_reserve(&sections, count + 1);
    for (uint64_t number = count, ended = 0; number > 0; number--) {
        const StandinJob *job = job_visible(number);
        job = job && job_belongs_to(job, query->user) ? job : NULL;
        JobState state = job ? job->state : JOB_ENDED;
        section_of[number] =
            (char)(job_state_is_final(state) ? job && ended++ < ENDED_JOBS_LISTED ? JOB_DONE : JOB_ENDED
                                             : state);
    }
    if (query->xml)
        say(XML_DECLARATION "<job_info  xmlns:xsd=\"qstat.xsd\">\n  <queue_info>\n");
    const JobState order[] = {JOB_RUNNING, JOB_QUEUED, JOB_HELD, JOB_DONE};
    for (size_t i = 0; i < 4; i++) {
        for (uint64_t number = 1; number <= count && strchr(query->states, "rppz"[i]); number++)
            if (section_of[number] == (char)order[i])
                say_row(query, &cluster->jobs[number - 1], order[i]);
        if (query->xml && i == 0)
            say("  </queue_info>\n  <job_info>\n");
    }
    if (query->xml)
        say("  </job_info>\n</job_info>\n");
}

static bool read_query(char **args, Query *query)
{
    const char *ignored;
    for (; *args; args++) {
        const char **value = strcmp(*args, "-j") == 0            ? &query->ids
                             : strcmp(*args, "-s") == 0          ? &query->states
                             : strcmp(*args, "-u") == 0          ? &query->user
                             : list_has(ARGV("-q", "-g"), *args) ? &ignored
                                                                 : NULL;
        if (value && args[1]) {
            *value = *++args;
        } else if (!list_has(ARGV("-xml", "-r", "-ext", "-urg"), *args)) {
            fprintf(stderr, USAGE "error: invalid option argument \"%s\"\n", *args);
            return false;
        } else {
            query->xml |= strcmp(*args, "-xml") == 0;
            query->requests |= strcmp(*args, "-r") == 0;
        }
    }
    return true;
}

static int report_outage(bool as_xml)
{
    fputs("error: commlib error: got select error (Connection refused)\n", stderr);
    if (as_xml)
        say(XML_DECLARATION "<comunication_error >\n    <AN_text>" UNREACHABLE
                            "</AN_text>\n</comunication_error>\n");
    else
        fputs("error: " UNREACHABLE "\n", stderr);
    return !as_xml;
}

int sge_qstat(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "-help") == 0) {
        say(USAGE);
        return 0;
    }
    Query query = {.states = "prs"};
    if (!read_query(argv + 1, &query))
        return 1;
    if (!server_answers_query())
        return report_outage(query.xml && query.ids);
    if (query.ids)
        return show_details(&query);
    show_listing(&query);
    return 0;
}

int sge_qhost(int argc, char **argv)
{
    (void)argc, (void)argv;
    if (!server_answers_query())
        return report_outage(false);
    say("HOSTNAME                ARCH         NCPU NSOC NCOR NTHR  LOAD  MEMTOT  MEMUSE  SWAPTO  SWAPUS\n"
        "----------------------------------------------------------------------------------------------\n"
        "global                  -               -    -    -    -     -       -       -       -       -\n"
        "node1                   lx-amd64        2    1    2    2  0.10    8.0G  377.3M     0.0     0.0\n");
    return 0;
}
