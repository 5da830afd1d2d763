#include "tests/model/scheduler.h"

#include "common/memory.h"
#include "common/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NAME_FORMAT "n%" PRIu64 "v%u"

static const char *value_of(const char *const *argv, const char *option)
{
    for (; *argv; argv++)
        if (strcmp(*argv, option) == 0)
            return argv[1];
    return NULL;
}

static bool is_in_list(const char *list, uint64_t number)
{
    Bytes rest = bytes_of(list);
    uint64_t listed = 0;
    for (Bytes item; bytes_take_field(&rest, ',', &item);)
        if (bytes_take_number(&item, &listed) && listed == number)
            return true;
    return false;
}

/* Moves `number` on to the next job that is in the queue and in `list`, which may be NULL for any. */
static bool next_job(const Scheduler *scheduler, const char *list, uint64_t *number)
{
    while (++*number <= scheduler->latest) {
        const ModelJob *job = &scheduler->jobs[*number];
        if (!job->ended && job->visible <= clock_now() && (!list || is_in_list(list, *number)))
            return true;
    }
    return false;
}

static void print_sge_details(const Scheduler *scheduler, const char *list, Answer *answer)
{
    for (uint64_t number = 0; next_job(scheduler, list, &number);)
        answer_outf(answer,
                    "==============================================================\n"
                    "job_number: %" PRIu64 "\nowner: %s\njob_name: " NAME_FORMAT "\njob_type: binary\n",
                    number, scheduler->user, number, scheduler->jobs[number].version);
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
    for (uint64_t number = 0; next_job(scheduler, NULL, &number);) {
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
        else if (*format == 't')
            answer_outf(answer, number ? "PD" : "ST");
        else
            answer_outf(answer, number ? NAME_FORMAT : "NAME", number, scheduler->jobs[number].version);
    }
    answer_outf(answer, "\n");
}

/* The roster's fields, of which only the first two, the ids, and the sixth, the state, matter. */
static void print_squeue_fields(const char *fields, uint64_t number, Answer *answer)
{
    Bytes rest = bytes_of(fields);
    size_t place = 0;
    for (Bytes field; bytes_take_field(&rest, ',', &field); place++) {
        answer_outf(answer, place < 2 ? "%" PRIu64 : place == 5 ? "PENDING" : "0", number);
        answer_out(answer, bytes_after(field, bytes_find(field, "@")));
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
    if (list && !strchr(list, ',') && !next_job(scheduler, list, &(uint64_t){0})) {
        print_unknown_to_slurm(answer);
        return;
    }
    if (!list_has(argv, "-h"))
        print_squeue_row(scheduler, format, 0, answer);
    for (uint64_t number = 0; next_job(scheduler, list, &number);) {
        if (format)
            print_squeue_row(scheduler, format, number, answer);
        else
            print_squeue_fields(value_of(argv, "-O"), number, answer);
    }
}

static void print_scontrol(const Scheduler *scheduler, const char *id, Answer *answer)
{
    for (uint64_t number = 0; next_job(scheduler, id, &number);)
        answer_outf(answer,
                    "JobId=%" PRIu64 " JobName=" NAME_FORMAT
                    "\n UserId=%s(1)\n JobState=PENDING \n Command=true\n WorkDir=/\n\n",
                    number, number, scheduler->jobs[number].version, scheduler->user);
    if (!answer->out.size && id)
        print_unknown_to_slurm(answer);
    else if (!answer->out.size)
        answer_outf(answer, "No jobs in the system\n");
}

bool scheduler_run(const Scheduler *scheduler, const char *const *argv, Answer *answer)
{
    if (list_has(argv, "--version")) {
        answer_outf(answer, scheduler->is_slurm ? "slurm 22.05.8\n" : "SGE 8.1.9\nusage: qstat\n");
        return false;
    }
    if (scheduler->health == DOWN) {
        answer_errf(answer, scheduler->is_slurm ? "Unable to contact slurm controller\n" : "commlib error\n");
        answer->status = 1;
    } else if (strcmp(argv[0], "squeue") == 0) {
        print_squeue(scheduler, argv, answer);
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

int version_shown(Bytes output, uint64_t number)
{
    char *name = formatted("n%" PRIu64 "v", number);
    Bytes rest = bytes_after(output, bytes_find(output, name));
    uint64_t version = 0;
    bool is_shown = bytes_take_prefix(&rest, name) && bytes_take_number(&rest, &version);
    free(name);
    return is_shown ? (int)version : -1;
}
