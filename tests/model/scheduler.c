#include "tests/model/scheduler.h"

#include "common/job.h"
#include "common/memory.h"
#include "common/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NAME_FORMAT "n%" PRIu64 "v%u"

static const char *value_of(const char *const *argv, const char *option)
{
    for (; *argv; argv++)
        if (strcmp(*argv, option) == 0)
            return argv[1];
    return NULL;
}

/* Which jobs a command selects. */
typedef struct {
    bool by_id;
    bool only_own;
    JobKeys numbers;
    size_t next;
    uint64_t number;
} Selector;

/* `list` may be NULL for any. */
static Selector select_jobs(const char *list, bool only_own)
{
    Selector selector = {.by_id = list, .only_own = only_own};
    Bytes rest = bytes_of(list);
    uint64_t number = 0;
    for (Bytes item; bytes_take_field(&rest, ',', &item);)
        if (bytes_take_number(&item, &number))
            keys_add(&selector.numbers, (JobKey)number);
    keys_sort(&selector.numbers);
    return selector;
}

/* Moves on to the next job that is in the queue. At the end it releases the selector. */
static bool next_job(const Scheduler *scheduler, Selector *selector)
{
    Moment now = clock_now();
    while (selector->by_id ? selector->next < selector->numbers.count
                           : selector->number < scheduler->latest) {
        selector->number =
            selector->by_id ? (uint64_t)selector->numbers.items[selector->next++] : selector->number + 1;
        const ModelJob *job = &scheduler->jobs[selector->number <= scheduler->latest ? selector->number : 0];
        if (job->submitted && !job->ended && job->visible <= now &&
            !(selector->only_own && job->is_of_others))
            return true;
    }
    keys_release(&selector->numbers);
    return false;
}

static size_t count_jobs(const Scheduler *scheduler, const char *list, bool only_own)
{
    size_t count = 0;
    for (Selector selector = select_jobs(list, only_own); next_job(scheduler, &selector);)
        count++;
    return count;
}

static const char *owner_of(const Scheduler *scheduler, uint64_t number)
{
    return scheduler->jobs[number].is_of_others ? "other" : scheduler->user;
}

static void print_sge_details(const Scheduler *scheduler, const char *list, Answer *answer)
{
    for (Selector job = select_jobs(list, false); next_job(scheduler, &job);)
        answer_outf(answer,
                    "==============================================================\n"
                    "job_number: %" PRIu64 "\nowner: %s\njob_name: " NAME_FORMAT "\njob_type: binary\n",
                    job.number, owner_of(scheduler, job.number), job.number,
                    scheduler->jobs[job.number].version);
    if (answer->out.size)
        return;
    answer_errf(answer, "Following jobs do not exist: \n");
    for (; *list; list++)
        answer_errf(answer, *list == ',' ? "%c " : "%c", *list);
    answer_errf(answer, "\n");
    answer->status = 1;
}

static void print_sge_listing(const Scheduler *scheduler, bool as_xml, Answer *answer)
{
    answer_outf(answer, as_xml ? "<?xml version='1.0'?>\n<job_info>\n" : "job-ID prior name state \n");
    for (Selector job = select_jobs(NULL, true); next_job(scheduler, &job);) {
        uint64_t number = job.number;
        if (as_xml)
            answer_outf(answer,
                        " <JB_job_number>%" PRIu64 "</JB_job_number>\n <state>qw</state>\n </job_list>\n",
                        number);
        else
            answer_outf(answer, "%" PRIu64 " 0.5 " NAME_FORMAT " qw \n", number, number,
                        scheduler->jobs[number].version);
    }
    answer_outf(answer, "%s", as_xml ? "</job_info>\n" : "");
}

/* Number 0 is the header. */
static void print_squeue_row(const Scheduler *scheduler, const char *format, uint64_t number, Answer *answer)
{
    for (; *format; format++) {
        if (*format != '%')
            answer_outf(answer, "%c", *format);
        else if (strchr("Ai", *++format))
            answer_outf(answer, number ? "%" PRIu64 : "JOBID", number);
        else if (*format == 'T')
            answer_outf(answer, number ? "PENDING" : "STATE");
        else if (*format == 'Q')
            answer_outf(answer, "1");
        else if (*format == 't')
            answer_outf(answer, number ? "PD" : "ST");
        else
            answer_outf(answer, number ? NAME_FORMAT : "NAME", number, scheduler->jobs[number].version);
    }
    answer_outf(answer, "\n");
}

/* The job list's fields, of which only the ids, the state, the priority and the submit time matter. */
static void print_squeue_fields(const Scheduler *scheduler, const char *fields, uint64_t number,
                                Answer *answer)
{
    Bytes rest = bytes_of(fields);
    for (Bytes field; bytes_take_field(&rest, ',', &field);) {
        if (bytes_starts(field, "job"))
            answer_outf(answer, number ? "%" PRIu64 : "JOBID", number);
        else if (bytes_starts(field, "submittime"))
            answer_outf(answer, "%" PRId64,
                        time(NULL) - (clock_now() - scheduler->jobs[number].submitted) / SECOND - 1);
        else
            answer_outf(answer, bytes_starts(field, "state")  ? "PENDING"
                                : bytes_starts(field, "prio") ? "1"
                                                              : "N/A");
        answer_out(answer, bytes_after(field, bytes_find(field, ":0") + 2));
    }
    answer_outf(answer, "\n");
}

static void print_unknown_to_slurm(Answer *answer)
{
    answer_errf(answer, "slurm_load_jobs error: Invalid job id specified\n");
    answer->status = 1;
}

static void print_squeue(const Scheduler *scheduler, const char *const *argv, Answer *answer)
{
    const char *list = value_of(argv, "-j");
    const char *format = value_of(argv, "-o");
    if (list && !strchr(list, ',') && !list_has(argv, "--only-job-state") &&
        !count_jobs(scheduler, list, false)) {
        print_unknown_to_slurm(answer);
        return;
    }
    Selector job = select_jobs(list, list_has(argv, "-u"));
    for (bool has_row = !list_has(argv, "-h") || next_job(scheduler, &job); has_row;
         has_row = next_job(scheduler, &job)) {
        if (format)
            print_squeue_row(scheduler, format, job.number, answer);
        else
            print_squeue_fields(scheduler, value_of(argv, "-O"), job.number, answer);
    }
}

static void print_sdiag(const Scheduler *scheduler, Answer *answer)
{
    answer_outf(answer,
                "Jobs submitted: 0\nJobs completed: 0\nJobs canceled: 0\nJobs failed: 0\n"
                "Jobs pending: %zu\nJobs running: 0\n",
                count_jobs(scheduler, NULL, false));
}

static void print_scontrol(const Scheduler *scheduler, const char *id, Answer *answer)
{
    for (Selector job = select_jobs(id, false); next_job(scheduler, &job);)
        answer_outf(answer,
                    "JobId=%" PRIu64 " JobName=" NAME_FORMAT
                    "\n UserId=%s(1)\n JobState=PENDING \n Command=true\n WorkDir=/\n\n",
                    job.number, job.number, scheduler->jobs[job.number].version,
                    owner_of(scheduler, job.number));
    if (!answer->out.size && id)
        print_unknown_to_slurm(answer);
    else if (!answer->out.size)
        answer_outf(answer, "No jobs in the system\n");
}

bool scheduler_run(const Scheduler *scheduler, const char *const *argv, Answer *answer)
{
    if (list_has(argv, "--version")) {
        answer_outf(answer, !scheduler->is_slurm         ? "SGE 8.1.9\nusage: qstat\n"
                            : scheduler->has_state_query ? "slurm 26.05.3\n"
                                                         : "slurm 22.05.8\n");
        return false;
    }
    if (scheduler->health == DOWN) {
        answer_errf(answer, scheduler->is_slurm ? "Unable to contact slurm controller\n" : "commlib error\n");
        answer->status = 1;
    } else if (strcmp(argv[0], "squeue") == 0) {
        print_squeue(scheduler, argv, answer);
    } else if (strcmp(argv[0], "sdiag") == 0) {
        print_sdiag(scheduler, answer);
    } else if (strcmp(argv[0], "scontrol") == 0) {
        print_scontrol(scheduler, value_of(argv, "job"), answer);
    } else if (value_of(argv, "-j")) {
        print_sge_details(scheduler, value_of(argv, "-j"), answer);
    } else {
        print_sge_listing(scheduler, list_has(argv, "-xml"), answer);
    }
    if (scheduler->health == CUTS_OFF) {
        buffer_resize(&answer->out, answer->out.size / 2);
        answer->status = -1;
    }
    return true;
}

/* The controller selects one job or one user, and takes root for no user. */
static size_t load_on_slurm(const Scheduler *scheduler, const char *const *argv)
{
    bool is_squeue = strcmp(argv[0], "squeue") == 0;
    const char *list = value_of(argv, is_squeue ? "-j" : "job");
    if (list_has(argv, "--only-job-state"))
        return 800 + 30 * count_jobs(scheduler, list, false);
    if (strcmp(argv[0], "sdiag") == 0)
        return 3000;
    bool only_own = list_has(argv, "-u") && strcmp(scheduler->user, "root") != 0;
    return (is_squeue ? 4900 : 3100) +
           660 * count_jobs(scheduler, list && !strchr(list, ',') ? list : NULL, only_own);
}

size_t scheduler_load(const Scheduler *scheduler, const char *const *argv)
{
    if (list_has(argv, "--version"))
        return 0;
    if (scheduler->is_slurm)
        return load_on_slurm(scheduler, argv);
    const char *list = value_of(argv, "-j");
    return list ? 6000 + 1100 * count_jobs(scheduler, list, false)
                : 15000 + 540 * count_jobs(scheduler, NULL, true);
}

int version_shown(Bytes output, uint64_t number)
{
    char *name = formatted("n%" PRIu64 "v", number);
    Bytes rest = bytes_after(output, bytes_find(output, name));
    uint64_t version = 0;
    bool is_shown = bytes_take_prefix(&rest, name) && bytes_take_number(&rest, &version);
    free(name);
    return is_shown ? (int)version : -1;
}
