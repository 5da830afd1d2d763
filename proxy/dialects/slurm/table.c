#include "proxy/dialects/slurm/table.h"

#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/states.h"

#include <ctype.h>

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

static void read_row(const SlurmTable *table, const Call *call, Bytes row, Sightings *seen, Judging *judging)
{
    bool ended = table->shows_state && shows_end(row);
    SlurmId id;
    if (call->operand_count == 1) {
        keys_add(ended ? &seen->ended : &seen->live, call->operands[0].job);
    } else if (!table->id_first || !read_leading_id(table, row, &id)) {
        seen->may_hide_ids |= !table->id_first;
    } else if (call->operand_count) {
        sightings_add(seen, id, 0, ended);
    } else {
        judging->shows(judging, slurm_id_key(id), ended && id.form != ID_FOLDED ? SHOWN_ENDED : SHOWN_LIVE);
    }
}

void slurm_read_table(const SlurmTable *table, const Call *call, Reader *reader, Sightings *seen,
                      Judging *judging)
{
    size_t lines = 0;
    for (Bytes line; reader_line(reader, &line);)
        if (++lines > table->header_lines)
            read_row(table, call, line, seen, judging);
}
