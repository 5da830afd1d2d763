/* Against calls to a real volclava 2.2. */
#include "common/memory.h"
#include "proxy/dialects/lsf/long_record.h"
#include "tests/unit/job_members.h"
#include "tests/unit/lsf_versions.h"

#include <string.h>

/* These recordings have the variant of the bulk command that takes no -J. */
enum { BY_STATE = 1 };

typedef struct {
    size_t equal;
    size_t whole;
} Score;

/* The view's bulk command; for an id list, the recorded call of that view with the most ids. */
static const Recorded *find_bulk(const Recording *recording, const Classified *call, JobKeys *keys)
{
    if (call->call.scope == SCOPE_USER) {
        Words argv = bulk_argv(call, BY_STATE, NULL);
        const Recorded *bulk = recording_find(recording, "user1", words_list(&argv));
        words_release(&argv);
        return bulk;
    }
    const Recorded *widest = NULL;
    for (size_t i = 0; i < recording->count; i++) {
        Classified other = classify_recorded(&LSF_DIALECT, VOLCLAVA, &recording->calls[i]);
        if (same_view(call, &other) && (!widest || other.argv.count > widest->argv.count)) {
            widest = &recording->calls[i];
            keys_release(keys);
            *keys = operand_keys(&other);
        }
        classified_release(&other);
    }
    return widest;
}

/* The cache slices a user-wide view only for ids that are the user's, or nobody's. */
static bool names_job(const Call *call, uint64_t number)
{
    for (size_t i = 0; i < call->operand_count; i++)
        if (job_number(call->operands[i].key) == number)
            return call->scope == SCOPE_USER;
    return false;
}

static void slice_one(const Recording *recording, const Recorded *single, uint64_t foreign_job, Score *score)
{
    Classified call = classify_recorded(&LSF_DIALECT, VOLCLAVA, single);
    JobKeys keys = {0};
    bool wanted = call.call.kind == CALL_SLICED && !names_job(&call.call, foreign_job) &&
                  !single->environment.count && strcmp(single->user, "user1") == 0;
    const Recorded *bulk = wanted ? find_bulk(recording, &call, &keys) : NULL;
    if (bulk) {
        Cut cut = cut_output(&call, BY_STATE, NULL, bulk->output);
        cr_expect_eq(cut.verdict, VERDICT_DATA, "%s", bulk->label);
        /* The cache would run the command again without the suspects. */
        cut.scope = SCOPE_USER;
        Answer answer = {0};
        bool assembled = assemble_from(&call, &cut, &answer) == ASSEMBLED;
        if (assembled)
            expect_output(single->output, answer_output(&answer), single->label);
        ++*(assembled ? &score->equal : &score->whole);
        answer_release(&answer);
        cut_release(&cut);
    }
    keys_release(&keys);
    classified_release(&call);
}

static void expect_slices(const char *name, uint64_t foreign_job, size_t equal, size_t whole)
{
    Recording recording = recording_load(name);
    Score score = {0};
    for (size_t i = 0; i < recording.count; i++)
        slice_one(&recording, &recording.calls[i], foreign_job, &score);
    cr_expect(score.equal == equal && score.whole == whole, "%s: %zu sliced, %zu whole", name, score.equal,
              score.whole);
    recording_release(&recording);
}

Test(lsf_slice, jobs_in_every_state)
{
    expect_slices("lsf/mixed.jsonl", 8, 157, 9);
}

Test(lsf_slice, arrays)
{
    expect_slices("lsf/arrays.jsonl", 19, 75, 22);
}

Test(lsf_slice, chosen_fields)
{
    expect_slices("lsf/fields.jsonl", 9, 72, 18);
}

Test(lsf_slice, an_empty_cluster)
{
    expect_slices("lsf/empty.jsonl", 0, 24, 13);
}

/* Job 24's second event wraps elsewhere when it is printed first. */
Test(lsf_slice, history_that_wraps_by_position)
{
    expect_slices("lsf/switched.jsonl", 0, 4, 2);
}

Test(lsf_slice, the_event_that_wraps_by_position_may_follow_a_dispatch)
{
#define OPENING                                                                                              \
    "Tue Dec 29 08:24:04: Submitted from host <node1>, to Queue <normal>, CWD <$HOME>, Output File "         \
    "</dev/null>;\n"                                                                                         \
    "Tue Dec 29 08:24:06: Dispatched to <node1>;\n"
#define WRAPPED                                                                                              \
    "Tue Dec 29 08:24:06: Pending: Failed in talking to server to start the job: 1 h\n                     " \
    "ost;\n"
    cr_expect(lsf_wraps_by_position(bytes_of(OPENING WRAPPED)));
    cr_expect_not(
        lsf_wraps_by_position(bytes_of(OPENING "Tue Dec 29 08:24:06: Starting (Pid 3348);\n" WRAPPED)));
}

static Judged judge_recorded(const Recorded *recorded)
{
    Classified call = classify_recorded(&LSF_DIALECT, VOLCLAVA, recorded);
    Judged judged = {.verdict = VERDICT_DATA};
    if (call.call.kind == CALL_WHOLE || call.call.kind == CALL_SLICED)
        judged = judge_output(&call, recorded->output);
    classified_release(&call);
    return judged;
}

static bool is_refusal(Bytes errors)
{
    return bytes_has(errors, ": No such queue") || bytes_has(errors, "not a valid field") ||
           bytes_has(errors, "Bad host name") || bytes_has(errors, "Usage:");
}

Test(lsf_judge, every_answer_of_a_healthy_cluster_is_data_but_for_refusals)
{
    const char *const names[] = {"lsf/mixed.jsonl", "lsf/arrays.jsonl", "lsf/fields.jsonl", "lsf/empty.jsonl",
                                 "lsf/cleaned.jsonl"};
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        Recording recording = recording_load(names[n]);
        for (size_t i = 0; i < recording.count; i++) {
            const Recorded *recorded = &recording.calls[i];
            if (environment_get(words_list(&recorded->environment), "LSF_ENVDIR"))
                continue;
            Judged judged = judge_recorded(recorded);
            cr_expect(judged.verdict == VERDICT_DATA ||
                          (judged.verdict == VERDICT_DOUBTFUL && is_refusal(recorded->output.err)),
                      "%s: verdict %d", recorded->label, judged.verdict);
            judged_release(&judged);
        }
        recording_release(&recording);
    }
}

/* Some of these hold valid JSON that calls a live job "not found". */
Test(lsf_judge, no_outage_is_data)
{
    const char *const names[] = {"lsf/outage.jsonl", "lsf/outage-hung.jsonl", "lsf/outage-lim.jsonl"};
    size_t failures = 0;
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        Recording recording = recording_load(names[n]);
        for (size_t i = 0; i < recording.count; i++) {
            const Recorded *recorded = &recording.calls[i];
            Classified call = classify_recorded(&LSF_DIALECT, VOLCLAVA, recorded);
            bool needs_daemon = strcmp(call.invocation.command, "bjobs") == 0 || strstr(names[n], "lim");
            if (needs_daemon && (call.call.kind == CALL_WHOLE || call.call.kind == CALL_SLICED)) {
                Judged judged = judge_output(&call, recorded->output);
                Cut cut = cut_output(&call, 0, NULL, recorded->output);
                Collected list = collect_job_list(&call, 0, recorded->output);
                cr_expect(judged.verdict == VERDICT_FAILED && cut.verdict == VERDICT_FAILED &&
                              list.verdict == VERDICT_FAILED,
                          "%s", recorded->label);
                failures++;
                collected_release(&list);
                cut_release(&cut);
                judged_release(&judged);
            }
            classified_release(&call);
        }
        recording_release(&recording);
    }
    cr_expect_eq(failures, 85, "%zu", failures);
}

Test(lsf_judge, presence_and_lifetime)
{
    const struct {
        const char *recording;
        const char *const *argv;
        JobKey job;
        Presence presence;
        Lifetime lifetime;
    } cases[] = {
        {"lsf/mixed.jsonl", ARGV("bjobs", "7", "999", "4"), job_plain(7), SHOWN_LIVE, KEEP_USUAL},
        {"lsf/mixed.jsonl", ARGV("bjobs", "7", "999", "4"), job_plain(999), SHOWN_ABSENT, KEEP_USUAL},
        {"lsf/mixed.jsonl", ARGV("bjobs", "-w", "-a"), job_plain(2), SHOWN_ENDED, KEEP_USUAL},
        {"lsf/mixed.jsonl", ARGV("bjobs", "-w", "-a"), job_plain(4), SHOWN_LIVE, KEEP_USUAL},
        {"lsf/mixed.jsonl", ARGV("bjobs", "-l", "3"), job_plain(3), SHOWN_ENDED, KEEP_USUAL},
        {"lsf/mixed.jsonl", ARGV("bhist", "-l", "2"), job_plain(2), SHOWN_ENDED, KEEP_USUAL},
        {"lsf/mixed.jsonl", ARGV("bhist", "-l", "4"), job_plain(4), SHOWN_LIVE, KEEP_NEVER},
        {"lsf/mixed.jsonl", ARGV("bhist", "7"), job_plain(7), SHOWN_LIVE, KEEP_NEVER},
        {"lsf/mixed.jsonl", ARGV("bhist", "999"), job_plain(999), SHOWN_ABSENT, KEEP_USUAL},
        {"lsf/arrays.jsonl", ARGV("bjobs", "20"), job_plain(20), SHOWN_LIVE, KEEP_USUAL},
        {"lsf/arrays.jsonl", ARGV("bjobs", "22"), job_plain(22), SHOWN_ENDED, KEEP_USUAL},
        {"lsf/arrays.jsonl", ARGV("bjobs", "20", "20[3]"), job_task(20, 3), SHOWN_ENDED, KEEP_USUAL},
        {"lsf/fields.jsonl", ARGV("bjobs", "-o", "stat", "5[2]"), job_task(5, 2), SHOWN_ENDED, KEEP_USUAL},
        {"lsf/fields.jsonl", ARGV("bjobs", "-o", "stat", "4", "99", "2"), job_plain(4), SHOWN_LIVE,
         KEEP_USUAL},
        {"lsf/fields.jsonl", ARGV("bjobs", "-json", "-o", "stat", "99"), job_plain(99), SHOWN_ABSENT,
         KEEP_USUAL},
        {"lsf/fields.jsonl", ARGV("bjobs", "-o", "jobid stat", "-a"), job_plain(5), SHOWN_LIVE, KEEP_USUAL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Recording recording = recording_load(cases[i].recording);
        const Recorded *recorded = recording_find(&recording, "user1", cases[i].argv);
        cr_assert(recorded, "case %zu", i);
        Judged judged = judge_recorded(recorded);
        cr_expect_eq(judged_presence(&judged, cases[i].job), cases[i].presence, "%s", recorded->label);
        cr_expect_eq(judged.judging.lifetime, cases[i].lifetime, "%s", recorded->label);
        judged_release(&judged);
        recording_release(&recording);
    }
}

Test(lsf_slice, only_the_history_of_an_ended_job_is_kept)
{
    Recording recording = recording_load("lsf/mixed.jsonl");
    Classified call = on_volclava(ARGV("bhist", "-l", "1"));
    JobKeys keys = {0};
    Cut cut = cut_output(&call, 0, NULL, find_bulk(&recording, &call, &keys)->output);
    cr_assert_eq(cut.count, 18);
    for (size_t i = 0; i < cut.count; i++) {
        uint64_t number = job_number(cut.pieces[i].key);
        cr_expect_eq(cut.pieces[i].lifetime, number <= 3 || number == 15 ? KEEP_USUAL : KEEP_NEVER, "job %d",
                     (int)number);
    }
    cut_release(&cut);
    keys_release(&keys);
    classified_release(&call);
    recording_release(&recording);
}

static void expect_job(const Collected *jobs, JobKey key, const char *expected)
{
    const JobInfo *job = collected_job(jobs, key);
    cr_assert(job, "%s", expected);
    char *got = formatted("%.*s|%.*s|%.*s|%.*s|%s|%.*s|%.*s|%d|%d%d%d", BYTES_ARG(job->id),
                          BYTES_ARG(job->name), BYTES_ARG(job->user), BYTES_ARG(job->queue),
                          job_state_name(job->state), BYTES_ARG(job->native_state), BYTES_ARG(job->hosts),
                          job->has_exit_status ? job->exit_status : -1, job->submit_time > 0,
                          job->start_time > 0, job->end_time > 0);
    cr_expect_str_eq(got, expected);
    free(got);
}

Test(lsf_job_list, has_every_job_and_task)
{
    Recording recording = recording_load("lsf/fields.jsonl");
    Classified call = on_volclava(ARGV("bjobs"));
    Command command = {0};
    LSF_DIALECT.job_list_command(&call.invocation, 1, &command);
    Collected list = collect_job_list(&call, 1, recorded_output(&recording, &command));
    cr_assert_eq(list.verdict, VERDICT_DATA);
    cr_expect_eq(list.count, 15);
    expect_job(&list, job_plain(1), "1|ok|user1|normal|done|DONE|node1|0|111");
    expect_job(&list, job_plain(2), "2|fail3|user1|normal|failed|EXIT|node1|3|111");
    expect_job(&list, job_plain(3), "3|par3|user1|normal|running|RUN|node1|-1|110");
    expect_job(&list, job_plain(4), "4|two words|user1|short|held|PSUSP||-1|100");
    expect_job(&list, job_task(5, 2), "5[2]|arr[2]|user1|normal|failed|EXIT|node1|3|111");
    expect_job(&list, job_plain(7), "7|echo x[3]|user1|normal|held|PSUSP||-1|100");
    expect_job(&list, job_task(8, 7), "8[7]|one[7]|user1|normal|held|PSUSP||-1|100");
    expect_job(&list, job_plain(12), "12|killed|user1|normal|failed|EXIT||-1|101");
    expect_job(&list, job_plain(13),
               "13|x>, User <u>, Project <p>, Status <DONE>, Queue <q|user1|normal|held|PSUSP||-1|100");
    collected_release(&list);
    classified_release(&call);
    recording_release(&recording);
}

Test(lsf_job_list, outcomes_are_of_ended_jobs_only)
{
    Recording recording = recording_load("lsf/fields.jsonl");
    Classified call = on_volclava(ARGV("bjobs"));
    const JobKey keys[] = {job_plain(1),   job_plain(2),  job_plain(3), job_task(5, 1),
                           job_task(5, 2), job_plain(12), job_plain(99)};
    Command command = {0};
    cr_expect_eq(LSF_DIALECT.outcome_command(&call.invocation, NULL, 0, keys, COUNT_OF(keys), &command),
                 COUNT_OF(keys));
    Collected ends = collect_outcomes(&call, recorded_output(&recording, &command));
    cr_assert_eq(ends.verdict, VERDICT_DATA);
    cr_expect_eq(ends.count, 5);
    expect_job(&ends, job_plain(1), "1|ok|user1|normal|done|DONE|node1|0|111");
    expect_job(&ends, job_task(5, 2), "5[2]|arr[2]|user1|normal|failed|EXIT|node1|3|111");
    expect_job(&ends, job_plain(12), "12|killed|user1|normal|failed|EXIT||-1|101");
    collected_release(&ends);
    classified_release(&call);
    recording_release(&recording);
}
