/* The layouts and messages of qstat, and what they are worth. */
#include "proxy/dialects/pbs/pbs.h"

const JobMessage PBS_MESSAGES[] = {
    [PBS_UNKNOWN_JOB] = {"qstat: Unknown Job Id ", "\n", SHOWN_ABSENT, 153},
    [PBS_FINISHED_JOB] = {"qstat: ", " Job has finished, use -x or -H to obtain historical job information\n",
                          SHOWN_ENDED, 35},
    {0},
};

const Wording PBS_WORDING = {
    .ended_states = "FX",
    .messages = PBS_MESSAGES,
    .outage_phrases =
        (const char *const[]){"cannot connect to", "Communication failure", "End of File", "protocol error",
                              "Premature end of message", "System error", "Server shut",
                              "Server returned error", "No free connections", NULL},
};

static bool read_dsv(Reader *reader, RecordSink *sink)
{
    for (Bytes line; reader_line(reader, &line);)
        if (!bytes_starts(line, "Job Id: ") || !bytes_ends(line, "\n") ||
            !emit_record(sink, text_between(line, "Job Id: ", "|"), text_between(line, "|Job_Owner=", "|"),
                         text_between(line, "|job_state=", "|"), (Record){.bytes = line}))
            return false;
    return true;
}

RecordReader *pbs_record_reader(PbsLayout layout)
{
    static RecordReader *const readers[PBS_LAYOUT_BITS + 1] = {
        [PBS_SHORT_TABLE] = read_short_table, [PBS_LONG_TABLE] = read_long_table,
        [PBS_FULL] = read_full_records,       [PBS_DSV] = read_dsv,
        [PBS_JSON] = pbs_read_json,           [PBS_ID_LINES] = read_id_lines,
    };
    return readers[layout];
}

static bool lacks_history(Ending ending)
{
    Bytes errors = ending.errors;
    for (Bytes line; bytes_take_line(&errors, &line);)
        if (!bytes_starts(line, "qstat: PBS is not configured to maintain job history"))
            return false;
    return ending.status == 0 && ending.errors.size;
}

/* One request names only its last unknown id, and only if it found nothing. A hidden job counts as found. */
static void report_unnamed_denials(const Call *call, Ending ending, Judging *judging)
{
    unsigned needed = PBS_EXPRESS | PBS_HISTORY;
    if ((call->options & needed) != needed || ending.status != PBS_MESSAGES[PBS_UNKNOWN_JOB].status)
        return;
    Bytes server = call->operand_count ? pbs_read_typed_id(call->operands[0].typed).server : (Bytes){0};
    /* Each spelling of the server is a request of its own. */
    for (size_t i = 0; i < call->operand_count; i++) {
        PbsId id = pbs_read_typed_id(call->operands[i].typed);
        if (id.key == JOB_NONE || !bytes_equal(id.server, server))
            return;
    }
    for (size_t i = 0; i < call->operand_count; i++)
        if (!job_is_task(call->operands[i].job))
            judging->shows(judging, call->operands[i].job, SHOWN_ABSENT);
}

Verdict pbs_judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging)
{
    (void)invocation;
    Verdict verdict = judge_records(&PBS_WORDING, pbs_record_reader(pbs_layout(call)), reader, judging);
    if (verdict == VERDICT_DATA)
        report_unnamed_denials(call, reader_finish(reader), judging);
    /* A true answer about ids, but as a listing it would say that all jobs are gone. */
    return call->operand_count && lacks_history(reader_finish(reader)) ? VERDICT_DATA : verdict;
}

Verdict pbs_judge_query(Ending ending, bool is_understood)
{
    /* pbs_iff complains while it waits for a free port, and then succeeds. */
    for (Bytes line; ending.status == 0 && bytes_starts(ending.errors, "pbs_iff: ");)
        bytes_take_line(&ending.errors, &line);
    if (lacks_history(ending))
        return VERDICT_NEXT_VARIANT;
    return judge_ending(&PBS_WORDING, ending, is_understood, NULL);
}
