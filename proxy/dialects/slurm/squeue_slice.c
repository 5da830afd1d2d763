/* Puts an answer of squeue together from the rows that squeue_cut.c or json_slice.c has cut. */
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/json_slice.h"
#include "proxy/dialects/slurm/squeue.h"
#include "proxy/dialects/slurm/verdict.h"

typedef enum { ROW_SHOWN, ROW_HIDDEN, ROW_UNCERTAIN } Visibility;

/* A base state matches only a job without flags. A flag matches even where another flag is shown. */
static Visibility visibility_of(const RowKey *key, StateSet states)
{
    if (states == SQUEUE_ALL_STATES)
        return ROW_SHOWN;
    if (!key->state || (key->state->is_flag && slurm_state_is_final(key->state)))
        return ROW_UNCERTAIN;
    if (states == SQUEUE_DEFAULT_STATES)
        return slurm_state_is_final(key->state) ? ROW_HIDDEN : ROW_SHOWN;
    /* Folding comes after filtering, and may have merged tasks with and without flags. */
    if (key->id.form == ID_FOLDED)
        return ROW_UNCERTAIN;
    if (states & slurm_state_bit(key->state))
        return ROW_SHOWN;
    return key->state->is_flag && (states & slurm_flag_states()) ? ROW_UNCERTAIN : ROW_HIDDEN;
}

static RowKey key_of(const Selected *selected)
{
    RowKey key = {0};
    squeue_read_key(selected->piece.tag, &key);
    return key;
}

static bool drop_hidden_rows(Selection *selection, StateSet states)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->count; i++) {
        RowKey key = key_of(&selection->pieces[i]);
        Visibility visibility = visibility_of(&key, states);
        if (visibility == ROW_UNCERTAIN)
            return false;
        if (visibility == ROW_SHOWN)
            selection->pieces[kept++] = selection->pieces[i];
    }
    selection->count = kept;
    return true;
}

/* The tasks that were never split off share the array's own number. */
static bool may_be_folded(const RowKey *key)
{
    return key->id.form == ID_TASK && key->raw == key->id.number;
}

/* In a list with tasks, squeue narrows or folds the rest of an array in ways that the rows do not show. */
static bool mixes_tasks_and_arrays(const Call *call, const Selection *selection)
{
    bool names_task = false;
    for (size_t i = 0; i < call->operand_count; i++)
        names_task |= job_is_task(call->operands[i].job);
    for (size_t i = 0; names_task && i < selection->count; i++) {
        RowKey key = key_of(&selection->pieces[i]);
        if (may_be_folded(&key) && !job_is_task(call->operands[selection->pieces[i].operand].job))
            return true;
    }
    return false;
}

/* Without -r, the waiting tasks 1_4 and 1_6 give one row, 1_[4,6]. */
static bool would_fold_again(const Selection *selection)
{
    JobKeys arrays = {0};
    for (size_t i = 0; i < selection->count; i++) {
        RowKey key = key_of(&selection->pieces[i]);
        bool waiting = !key.state || key.state->neutral == JOB_QUEUED || key.state->neutral == JOB_HELD;
        if (may_be_folded(&key) || (key.id.form == ID_TASK && waiting))
            keys_add(&arrays, job_plain(key.id.number));
    }
    size_t rows = arrays.count;
    keys_sort(&arrays);
    bool repeated = arrays.count < rows;
    keys_release(&arrays);
    return repeated;
}

/* The server sends the tasks of a lone array in another order, which shows wherever the sort has a tie. */
static bool order_may_differ(const Call *call, const Selection *selection)
{
    if (call->operand_count > 1 || selection->count < 2)
        return false;
    RowKey first = key_of(&selection->pieces[0]);
    for (size_t i = 1; first.id.form != ID_COMPONENT && i < selection->count; i++)
        if (key_of(&selection->pieces[i]).raw != first.raw)
            return true;
    return false;
}

static Assembly assemble_unknown(const SqueueRequest *request, const Call *call, const Selection *selection,
                                 Answer *answer)
{
    /* A missing task is an error only if its whole array is missing; and only some warnings come before. */
    if (job_is_task(call->operands[0].job) || (selection->footer.size && !request->json))
        return NOT_SLICEABLE;
    Bytes header = selection->header;
    Bytes line;
    for (size_t left = request->no_header ? 0 : squeue_lines_above_header(request);
         left > 0 && bytes_take_line(&header, &line); left--)
        answer_out(answer, line);
    answer_err(answer, bytes_of(SLURM_UNKNOWN_JOB));
    answer->status = 1;
    return ASSEMBLED;
}

/* The state query repeats a job that two ids select. Its view has -r, so an array's rows are not folded. */
static bool keep_one_state_row(const SqueueRequest *request, const Call *call, Selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        RowKey key = key_of(&selection->pieces[i]);
        if (!bytes_equal(selection->pieces[i].piece.tag, selection->pieces[0].piece.tag) ||
            (may_be_folded(&key) && !request->each_task && !job_is_task(call->operands[0].job)))
            return false;
    }
    selection->count = selection->count ? 1 : 0;
    return true;
}

/* JSON is neither sorted nor folded. It quotes the arguments as getopt leaves them, with the operand last. */
static Assembly assemble_json(const Invocation *invocation, const SqueueRequest *request, const Call *call,
                              Selection *selection, Answer *answer)
{
    slurm_order_records(call, selection);
    if (call->operand_count == 1 && selection->count > 1)
        return NOT_SLICEABLE;
    Words args = {0};
    for (size_t i = 0; i < invocation->arg_count; i++)
        if (invocation->args[i] != request->operand)
            words_add(&args, invocation->args[i]);
    if (request->operand)
        words_add(&args, request->operand);
    Assembly assembly = slurm_json_print(invocation, (const char *const *)args.items, selection, answer);
    words_release(&args);
    return assembly;
}

static Assembly assemble_table(const SqueueRequest *request, const Call *call, Selection *selection,
                               Answer *answer)
{
    if (mixes_tasks_and_arrays(call, selection) || (request->long_list && selection->footer.size))
        return NOT_SLICEABLE;
    slurm_order_records(call, selection);
    bool unfolded_for_us = !request->each_task && list_has((const char *const *)call->view.items, "-r");
    if (order_may_differ(call, selection) || (unfolded_for_us && would_fold_again(selection)))
        return NOT_SLICEABLE;
    answer_err(answer, selection->footer);
    if (!request->no_header)
        answer_out(answer, selection->header);
    for (size_t i = 0; i < selection->count; i++)
        answer_out(answer, selection->pieces[i].piece.bytes);
    return ASSEMBLED;
}

Assembly squeue_assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer)
{
    SqueueRequest request = squeue_request_of(invocation);
    if (call->operand_count == 1 && !selection->count && !request.states_only)
        return assemble_unknown(&request, call, selection, answer);
    if ((request.states_only && !keep_one_state_row(&request, call, selection)) ||
        (request.json && slurm_json_lacks_task(call, selection)))
        return NOT_SLICEABLE;
    StateSet states;
    if (!squeue_read_states(request.states, &states) || !drop_hidden_rows(selection, states))
        return NOT_SLICEABLE;
    return request.json ? assemble_json(invocation, &request, call, selection, answer)
                        : assemble_table(&request, call, selection, answer);
}
