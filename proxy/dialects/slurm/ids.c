#include "proxy/dialects/slurm/ids.h"

#include "proxy/dialects/common.h"
#include "proxy/dialects/slurm/ranges.h"

#include <strings.h>

static bool take_index(Bytes *rest, const char *mark, uint64_t *index)
{
    Bytes after = *rest;
    if (!bytes_take_prefix(&after, mark) || !take_job_number(&after, index) || *index > JOB_MAX_TASK)
        return false;
    *rest = after;
    return true;
}

bool slurm_take_id(Bytes *rest, SlurmId *id)
{
    *id = (SlurmId){0};
    Bytes after = *rest;
    if (!take_job_number(&after, &id->number) || id->number == 0 || id->number > UINT32_MAX)
        return false;
    if (take_index(&after, "_", &id->index))
        id->form = ID_TASK;
    else if (take_index(&after, "+", &id->index))
        id->form = ID_COMPONENT;
    else if (bytes_take_prefix(&after, "_["))
        id->form = ID_FOLDED;
    *rest = after;
    return true;
}

JobKey slurm_id_key(SlurmId id)
{
    if (id.form == ID_TASK)
        return job_task(id.number, id.index);
    return job_plain(id.form == ID_COMPONENT ? id.number + id.index : id.number);
}

JobKey slurm_parse_id(Bytes text)
{
    SlurmId id;
    return slurm_take_id(&text, &id) && !text.size && id.form != ID_FOLDED ? slurm_id_key(id) : JOB_NONE;
}

static IdList add_operand(Call *call, Bytes typed)
{
    Bytes rest = typed;
    SlurmId id;
    /* squeue reads an id into an int. */
    if (!slurm_take_id(&rest, &id) || id.number > INT32_MAX)
        return IDS_UNREADABLE;
    if (rest.size && id.form != ID_FOLDED && !bytes_starts(rest, "."))
        return IDS_UNREADABLE;
    JobKey family = job_plain(id.number);
    call_add_operand(call, family, id.form == ID_TASK ? slurm_id_key(id) : family, typed);
    return rest.size || id.form == ID_FOLDED || id.form == ID_COMPONENT ? IDS_OF_PARTS : IDS_SLICEABLE;
}

IdList slurm_add_operands(Call *call, const char *list)
{
    IdList worst = IDS_SLICEABLE;
    for (Bytes rest = bytes_of(list);;) {
        size_t size = slurm_first_item_size(rest);
        IdList found = add_operand(call, bytes_head(rest, size));
        worst = found > worst ? found : worst;
        if (size == rest.size)
            return worst;
        rest = bytes_after(rest, size + 1);
    }
}

bool slurm_is_one_cluster(const char *list)
{
    return list[0] && !strpbrk(list, ",\"'") && strcasecmp(list, "all") != 0 && strcmp(list, "-1") != 0;
}

void slurm_emit(Cutting *cutting, SlurmId id, uint64_t raw, const Piece *record)
{
    JobKey family = job_plain(id.number);
    JobKey own = job_plain(raw);
    Piece piece = *record;
    piece.key = family;
    piece.job = id.form == ID_TASK ? slurm_id_key(id) : family;
    piece.alias = own == family ? 0 : own;
    piece.ended = record->ended && (id.form == ID_PLAIN || id.form == ID_TASK);
    if (cutting->wants(cutting, family))
        cutting->piece(cutting, &piece);
    if (own == family || !cutting->wants(cutting, own))
        return;
    piece.key = piece.job = own;
    piece.alias = family;
    piece.ended = record->ended;
    /* squeue folds a requeued task back into its array's row, so it can prove no task's raw id absent. */
    piece.mine = record->mine && id.form == ID_COMPONENT;
    cutting->piece(cutting, &piece);
}

static bool are_twins(const Piece *a, const Piece *b)
{
    return a->alias == b->key && b->alias == a->key;
}

void slurm_order_records(const Call *call, Selection *selection)
{
    if (!call->ordered || selection->count < 2)
        return;
    selection_in_bulk_order(selection);
    size_t kept = 1;
    for (size_t i = 1; i < selection->count; i++)
        if (!are_twins(&selection->pieces[kept - 1].piece, &selection->pieces[i].piece))
            selection->pieces[kept++] = selection->pieces[i];
    selection->count = kept;
}
