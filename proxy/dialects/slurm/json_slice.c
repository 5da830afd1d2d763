#include "proxy/dialects/slurm/json_slice.h"

#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/slurm/json_jobs.h"
#include "proxy/dialects/slurm/verdict.h"
#include "proxy/dialects/slurm/version.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

bool slurm_json_view(const Invocation *invocation, const char *schema, Scope scope, Call *call)
{
    if (!slurm_has(invocation, SLURM_FILTERS_JSON) ||
        environment_get(invocation->environment, "SLURM_JSON") || (schema && schema[0] != 'v'))
        return false;
    call->kind = CALL_SLICED;
    call->scope = scope;
    call->ordered = call->operand_count > 1;
    words_adopt(&call->view, formatted("--json%s%s", schema ? "=" : "", schema ? schema : ""));
    return true;
}

Verdict slurm_json_judge(Reader *reader, Sightings *seen)
{
    JsonJobs jobs = {.reader = reader};
    while (json_jobs_next(&jobs))
        sightings_add(seen, jobs.id, jobs.raw, jobs.ended);
    seen->may_hide_ids |= !json_jobs_are_complete(&jobs);
    json_jobs_release(&jobs);
    Verdict verdict = slurm_finish(reader, true);
    return jobs.reports_failure ? VERDICT_FAILED : verdict;
}

size_t slurm_json_bulk(const Invocation *invocation, const Call *call, const JobKey *keys, size_t key_count,
                       Command *command)
{
    words_add_all(&command->args, &call->view);
    if (call->scope == SCOPE_USER)
        words_adopt(&command->args, formatted("--user=%s", invocation->user));
    if (call->scope != SCOPE_IDS)
        return key_count;
    words_add(&command->args, "-j");
    return add_number_list(&command->args, keys, key_count);
}

static void emit_job(const Invocation *invocation, const Call *call, const JsonJobs *job, Cutting *cutting)
{
    static const char *const MARKS[] = {
        [ID_PLAIN] = "", [ID_TASK] = "_", [ID_FOLDED] = "_[", [ID_COMPONENT] = "+"};
    Buffer tag = {0};
    buffer_printf(&tag, "%" PRIu64 " %" PRIu64 "%s", job->raw, job->id.number, MARKS[job->id.form]);
    if (job->id.form != ID_PLAIN)
        buffer_add_number(&tag, job->id.index);
    buffer_printf(&tag, " %s", job->state ? job->state->code : "?");
    Piece piece = {
        .ended = job->ended && !(call->accounting && slurm_state_may_run_again(job->state)),
        .mine = bytes_is(job->user, invocation->user),
        .lifetime = job->ended && job->has_unreported_step ? KEEP_BRIEFLY : KEEP_USUAL,
        .tag = buffer_bytes(&tag),
        .bytes = buffer_bytes(&job->text),
    };
    slurm_emit(cutting, job->id, job->raw, &piece);
    cutting->record_count++;
    buffer_release(&tag);
}

Verdict slurm_json_cut(const Invocation *invocation, const Call *call, Reader *reader, Cutting *cutting)
{
    JsonJobs jobs = {.reader = reader};
    while (json_jobs_next(&jobs))
        emit_job(invocation, call, &jobs, cutting);
    buffer_add(&cutting->header, buffer_bytes(&jobs.before));
    buffer_add(&cutting->footer, buffer_bytes(&jobs.after));
    bool understood = json_jobs_are_complete(&jobs) && !reader_finish(reader).errors.size;
    json_jobs_release(&jobs);
    return jobs.reports_failure ? VERDICT_FAILED : slurm_finish(reader, understood);
}

bool slurm_json_line_ticks(const Call *call, Bytes line)
{
    return (call->options & SLURM_IN_JSON) && bytes_take_prefix(&line, "        \"") &&
           (bytes_starts(line, "DEPENDENT\"") || bytes_starts(line, "BACKFILL_"));
}

bool slurm_json_lacks_task(const Call *call, const Selection *selection)
{
    for (size_t i = 0; i < call->operand_count; i++)
        if (job_is_task(call->operands[i].job) && !selection_has(selection, i))
            return true;
    return false;
}

static bool need_no_escapes(const Invocation *invocation)
{
    for (size_t i = 0; i < invocation->arg_count; i++)
        for (const char *c = invocation->args[i]; *c; c++)
            if (!isalnum((unsigned char)*c) && !strchr("-_=,.:+", *c))
                return false;
    return true;
}

/* "meta" quotes the command line, in some releases without its arguments. */
static void print_frame(const Invocation *invocation, const char *const *args, Bytes frame, Answer *answer)
{
    char *opening = formatted("\n    \"command\": [\n      \"%s\"", invocation->command);
    size_t start = bytes_find(frame, opening) + strlen(opening);
    Bytes rest = bytes_after(frame, start);
    answer_out(answer, bytes_head(frame, start));
    if (bytes_starts(rest, ",")) {
        for (size_t i = 0; i < invocation->arg_count; i++)
            answer_outf(answer, ",\n      \"%s\"", args[i]);
        rest = bytes_after(rest, bytes_find(rest, "\n    ]"));
    }
    answer_out(answer, rest);
    free(opening);
}

Assembly slurm_json_print(const Invocation *invocation, const char *const *args, const Selection *selection,
                          Answer *answer)
{
    static const char NO_WARNINGS[] = "  \"warnings\": [\n  ]\n}\n";
    static const char NO_JOBS[] = "  \"warnings\": [\n    {\n      \"description\": \"Zero jobs to dump\",\n"
                                  "      \"source\": \"\"\n    }\n  ]\n}\n";
    if (!need_no_escapes(invocation) ||
        (!selection->count && !slurm_has(invocation, SLURM_HAS_KNOWN_WARNINGS)))
        return NOT_SLICEABLE;
    Bytes footer = selection->footer;
    bool warns =
        !selection->count && strcmp(invocation->command, "squeue") == 0 && bytes_ends(footer, NO_WARNINGS);
    print_frame(invocation, args, selection->header, answer);
    for (size_t i = 0; i < selection->count; i++) {
        answer_out(answer, selection->pieces[i].piece.bytes);
        answer_out(answer, bytes_of(i + 1 < selection->count ? ",\n" : "\n"));
    }
    print_frame(invocation, args, bytes_head(footer, footer.size - (warns ? strlen(NO_WARNINGS) : 0)),
                answer);
    answer_out(answer, bytes_of(warns ? NO_JOBS : ""));
    return ASSEMBLED;
}
