#include "proxy/dialects/pbs_family/notice.h"

enum { QUOTED_BYTES = 60 };

void describe_notice(Bytes out, Bytes err, Buffer *version)
{
    Bytes quoted = bytes_head(bytes_trim(bytes_trim(out).size ? out : err), QUOTED_BYTES);
    if (!quoted.size)
        return;
    buffer_add_text(version, ", behind a wrapper that prints \"");
    for (size_t i = 0; i < quoted.size; i++) {
        unsigned char c = (unsigned char)quoted.data[i];
        buffer_add(version, c >= ' ' && c <= '~' ? (Bytes){quoted.data + i, 1} : bytes_of(" "));
    }
    buffer_printf(version, "\" (%zu bytes)", out.size + err.size);
}

static bool is_usual_notice(const Invocation *invocation, Bytes out, Bytes err)
{
    Buffer description = {0};
    describe_notice(out, err, &description);
    bool is_usual = bytes_ends(bytes_of(invocation->version), buffer_text(&description));
    buffer_release(&description);
    return is_usual;
}

/* Takes the lines ahead of qstat's first own. */
static Bytes take_notice_lines(Bytes *errors)
{
    Bytes all = *errors;
    for (Bytes line;
         errors->size && !bytes_starts(*errors, "qstat: ") && !bytes_starts(*errors, "pbs_iff: ");)
        bytes_take_line(errors, &line);
    return bytes_head(all, all.size - errors->size);
}

Verdict read_past_notice(const Invocation *invocation, RecordReader *read, QueryJudge *judge, Reader *reader,
                         RecordSink *sink)
{
    Buffer notice = {0};
    sink->notice = &notice;
    bool is_understood = read(reader, sink);
    sink->notice = NULL;
    Ending ending = reader_finish(reader);
    Verdict verdict = judge(ending, is_understood);
    if (verdict != VERDICT_FAILED) {
        Bytes on_stderr = take_notice_lines(&ending.errors);
        bool has_run = sink->count || ending.errors.size ||
                       is_usual_notice(invocation, buffer_bytes(&notice), on_stderr);
        verdict = judge(ending, is_understood && has_run);
    }
    buffer_release(&notice);
    return verdict;
}
