#include "proxy/dialects/slurm/table.h"

#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/states.h"

#include <ctype.h>

/* What the rows say of the jobs that a call names. */
typedef struct {
    JobKeys live;
    JobKeys ended;
    bool may_hide_ids; /* a row may be there for a raw id, or for a task that is folded into it */
} Sightings;

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Whether the row names an end and no live state, as a job's name may look like either. */
static bool shows_end(Bytes row)
{
    bool ended = false;
    while (row.size) {
        size_t size = 0;
        while (size < row.size && is_word_byte(row.data[size]))
            size++;
        bool capital = isupper((unsigned char)row.data[0]);
        const SlurmState *state = capital ? slurm_state_shown(bytes_head(row, size)) : NULL;
        if (state && !slurm_state_is_final(state))
            return false;
        ended |= state != NULL;
        row = bytes_after(row, size + 1);
    }
    return ended;
}

/* False for a step, and for what follows a newline in a job's name. */
static bool read_leading_id(const SlurmTable *table, Bytes row, SlurmId *id)
{
    Bytes rest = row;
    while (bytes_take_prefix(&rest, " "))
        continue;
    if (!slurm_take_id(&rest, id) || bytes_starts(rest, "."))
        return false;
    /* sacct marks a cut with a plus; squeue just fills the column. */
    bool may_be_cut = bytes_starts(rest, "+") || (table->id_width && row.data[0] != ' ');
    if (id->form == ID_TASK && may_be_cut)
        id->form = ID_FOLDED;
    return !table->id_width || id->form == ID_FOLDED || row.size - rest.size == table->id_width;
}

static void note_sighting(Sightings *seen, SlurmId id, bool ended)
{
    JobKeys *keys = ended ? &seen->ended : &seen->live;
    keys_add(keys, job_plain(id.number));
    keys_add(keys, slurm_id_key(id));
    seen->may_hide_ids |= id.form != ID_PLAIN;
}

static void read_row(const SlurmTable *table, const Call *call, Bytes row, Sightings *seen, Judging *judging)
{
    bool ended = table->shows_state && shows_end(row);
    SlurmId id;
    if (call->operand_count == 1) {
        keys_add(ended ? &seen->ended : &seen->live, call->operands[0].job);
    } else if (!table->id_first || !read_leading_id(table, row, &id)) {
        seen->may_hide_ids |= !table->id_first;
    } else if (call->operand_count) {
        note_sighting(seen, id, ended);
    } else {
        judging->shows(judging, slurm_id_key(id), ended && id.form != ID_FOLDED ? SHOWN_ENDED : SHOWN_LIVE);
    }
}

static Presence presence_of(const SlurmTable *table, const Sightings *seen, JobKey job)
{
    if (keys_has(&seen->live, job))
        return SHOWN_LIVE;
    if (keys_has(&seen->ended, job))
        return SHOWN_ENDED;
    return table->filtered || seen->may_hide_ids ? SHOWN_UNSURE : SHOWN_ABSENT;
}

size_t slurm_report_table(const SlurmTable *table, const Call *call, Reader *reader, Judging *judging)
{
    Sightings seen = {0};
    size_t lines = 0;
    for (Bytes line; reader_line(reader, &line);)
        if (++lines > table->header_lines)
            read_row(table, call, line, &seen, judging);
    keys_sort(&seen.live);
    keys_sort(&seen.ended);
    for (size_t i = 0; i < call->operand_count; i++)
        judging->shows(judging, call->operands[i].job, presence_of(table, &seen, call->operands[i].job));
    keys_release(&seen.live);
    keys_release(&seen.ended);
    return lines > table->header_lines ? lines - table->header_lines : 0;
}
