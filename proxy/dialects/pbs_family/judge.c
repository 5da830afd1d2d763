#include "proxy/dialects/pbs_family/judge.h"

#include "proxy/dialects/common.h"

typedef struct {
    RecordSink sink;
    const Wording *wording;
    Judging *judging;
} Reporter;

const JobMessage *read_job_message(const Wording *wording, Bytes line, PbsId *id)
{
    for (const JobMessage *message = wording->messages; message->before; message++) {
        Bytes rest = line;
        if (!bytes_take_prefix(&rest, message->before) || !bytes_ends(rest, message->after))
            continue;
        *id = pbs_read_typed_id(bytes_head(rest, rest.size - bytes_of(message->after).size));
        if (id->key != JOB_NONE)
            return message;
    }
    return NULL;
}

Verdict judge_ending(const Wording *wording, Ending ending, bool is_understood, Judging *judging)
{
    if (ending.status < 0 || (ending.status != 0 && has_any(ending.errors, wording->outage_phrases)))
        return VERDICT_FAILED;
    bool status_fits = ending.status == 0 && !ending.errors.size;
    for (Bytes line; bytes_take_line(&ending.errors, &line);) {
        PbsId id;
        const JobMessage *message = read_job_message(wording, line, &id);
        if (!message)
            return VERDICT_DOUBTFUL;
        status_fits |= message->status == ending.status;
        if (judging)
            judging->shows(judging, id.key, message->presence);
    }
    return is_understood && status_fits ? VERDICT_DATA : VERDICT_DOUBTFUL;
}

static void report(RecordSink *sink, const Record *record)
{
    const Reporter *reporter = (const Reporter *)sink;
    Presence presence = state_is(record->state, reporter->wording->ended_states) ? SHOWN_ENDED : SHOWN_LIVE;
    reporter->judging->shows(reporter->judging, record->id.key, record->state ? presence : SHOWN_UNSURE);
}

Verdict judge_records(const Wording *wording, RecordReader *read, Reader *reader, Judging *judging)
{
    Reporter reporter = {{.record = report}, wording, judging};
    bool is_understood = !read || read(reader, &reporter.sink);
    return judge_ending(wording, reader_finish(reader), is_understood, judging);
}
