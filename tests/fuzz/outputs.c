/* Every dialect's reading of output: callers' commands, the proxy's own, submits, the probe, accounting. */
#include "common/memory.h"
#include "tests/fuzz/sample.h"

#include <stdlib.h>
#include <string.h>

static void check_verdict(Verdict verdict, Output output)
{
    require(verdict != VERDICT_DATA || output.status >= 0, "output that was cut off is never data");
}

static void check_slicing(const Sample *sample, const JobKeys *keys)
{
    Cut cut = cut_output(&sample->classified, sample->variant, keys, sample->output);
    check_verdict(cut.verdict, sample->output);
    for (size_t i = 0; i < cut.count && cut.verdict == VERDICT_DATA; i++)
        require(cut.pieces[i].key >= 0 && cut.pieces[i].job >= 0, "a piece has a key");
    size_t operands = sample->classified.call.operand_count;
    bool *was_mine = memset(allocate(operands), true, operands);
    cut.was_mine = keys ? was_mine : NULL;
    Answer answer = {.streams = STREAMS_ONE_FILE};
    if (assemble_from(&sample->classified, &cut, &answer) == ASSEMBLED) {
        require(answer.status >= 0 && answer.status <= 255, "an answer has an exit status");
        require(answer_mixed(&answer).size == answer.out.size + answer.err.size, "2>&1 loses nothing");
    }
    answer_release(&answer);
    cut_release(&cut);
    free(was_mine);
}

static void check_call(const Sample *sample)
{
    CallKind kind = sample->classified.call.kind;
    if (kind != CALL_WHOLE && kind != CALL_SLICED)
        return;
    const Classified *call = &sample->classified;
    Tariff tariff = call->dialect->tariff(&call->invocation, &call->call, QUERY_OWN);
    require(tariff.loads <= SCOPE_CLUSTER, "a call has a tariff");
    Judged judged = judge_output(&sample->classified, sample->output);
    check_verdict(judged.verdict, sample->output);
    judged_release(&judged);
    if (kind != CALL_SLICED)
        return;
    JobKeys keys = operand_keys(&sample->classified);
    check_slicing(sample, &keys);
    check_slicing(sample, NULL);
    keys_release(&keys);
}

static void check_job(JobSink *sink, const JobInfo *job)
{
    (void)sink;
    require((unsigned)job->state < JOB_STATE_COUNT, "a job has a state");
    require(job->outcome <= OUTCOME_NOT_STARTED, "a job has an outcome");
    const Bytes texts[] = {job->id,           job->name,  job->user,   job->queue,
                           job->native_state, job->hosts, job->reason, job->cluster};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        touch(texts[i]);
    const Bytes paths[] = {job->stdout_path, job->stderr_path, job->work_dir};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        touch(paths[i]);
        require(!paths[i].size || bytes_starts(paths[i], "/"), "a path is absolute");
    }
}

static Ending ending_of(void *source)
{
    const Output *output = source;
    return (Ending){output->err, output->status};
}

static Reader reader_over(Output *output)
{
    return (Reader){.end = ending_of, .source = output, .unread = output->out, .drained = true};
}

typedef enum { READ_JOB_LIST, READ_WATCH, READ_OUTCOMES, READ_DETAILS, READ_COUNTS, READ_KINDS } ReadKind;

/* Doubtful if the dialect has no such reader. */
static Verdict read_as(ReadKind kind, const Sample *sample, const Invocation *invocation, Reader *reader)
{
    const Dialect *dialect = sample->classified.dialect;
    JobSink sink = {check_job};
    if (kind == READ_JOB_LIST)
        return dialect->read_job_list(invocation, sample->variant, reader, &sink);
    if (kind == READ_WATCH && dialect->read_watch)
        return dialect->read_watch(invocation, sample->variant, reader, &sink);
    if (kind == READ_OUTCOMES && dialect->read_outcomes)
        return dialect->read_outcomes(invocation, reader, &sink);
    if (kind == READ_DETAILS && dialect->read_details)
        return dialect->read_details(invocation, reader, &sink);
    if (kind == READ_COUNTS && dialect->read_counts)
        return dialect->read_counts(invocation, reader, &(JobCounts){COUNT_UNKNOWN, COUNT_UNKNOWN});
    return VERDICT_DOUBTFUL;
}

static void check_own_queries(const Sample *sample)
{
    Invocation invocation = sample->classified.invocation;
    invocation.args += invocation.arg_count;
    invocation.arg_count = 0;
    Output output = sample->output;
    for (ReadKind kind = 0; kind < READ_KINDS; kind++) {
        Reader reader = reader_over(&output);
        check_verdict(read_as(kind, sample, &invocation, &reader), output);
        reader_release(&reader);
    }
}

static void check_lines(const Sample *sample)
{
    const Dialect *dialect = sample->classified.dialect;
    Bytes line;
    for (Bytes rest = sample->output.out; bytes_take_line(&rest, &line);) {
        uint64_t number = 0;
        int64_t end_time = 0;
        if (dialect->line_ticks && sample->classified.call.kind == CALL_SLICED)
            dialect->line_ticks(&sample->classified.call, line);
        if (dialect->accounting_file)
            dialect->accounting_file->read_line(line, &number, &end_time);
    }
    JobKeys submitted = {0};
    dialect->submitted_jobs(sample->classified.invocation.command, sample->output.out, &submitted);
    keys_release(&submitted);
    Buffer version = {0};
    dialect->recognise(sample->output.out, sample->output.err, sample->output.status, &version);
    buffer_release(&version);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Sample sample;
    if (!sample_read((Bytes){(const char *)data, size}, &sample))
        return 0;
    check_call(&sample);
    check_own_queries(&sample);
    check_lines(&sample);
    sample_release(&sample);
    return 0;
}
