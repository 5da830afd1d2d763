/* qstat's tables, as text and XML. They are cached whole; we read only which jobs they show. */
#include "proxy/dialects/sge/rows.h"

/* A live array lists its ended tasks too, so those rows do not speak for the job. */
static void show_row(Judging *judging, uint64_t number, Bytes state, Bytes task_list)
{
    if (!sge_state_has_ended(state) || !task_list.size) {
        judging->shows(judging, job_plain(number), sge_state_has_ended(state) ? SHOWN_ENDED : SHOWN_LIVE);
        return;
    }
    SgeTasks tasks = {.rest = task_list};
    for (uint64_t task; sge_next_task(&tasks, &task);)
        judging->shows(judging, job_task(number, task), SHOWN_ENDED);
}

static void show_xml_row(const SgeRow *row, void *judging)
{
    show_row(judging, row->number, buffer_bytes(&row->state), buffer_bytes(&row->tasks));
}

/* A row starts with an id and a priority, and ends in padding unless it names tasks. */
static void show_text_row(Bytes line, size_t state_column, Judging *judging)
{
    Bytes rest = line;
    Bytes word;
    uint64_t number = 0;
    if (!bytes_take_word(&rest, &word) || !sge_number(word, &number) || !bytes_take_word(&rest, &word) ||
        !bytes_has(word, "."))
        return;
    Bytes state = {0};
    if (state_column) {
        rest = bytes_after(line, state_column);
        bytes_take_word(&rest, &state);
    }
    size_t last_word = line.size;
    while (line.data[last_word - 1] != ' ' && last_word > 1)
        last_word--;
    show_row(judging, number, state, bytes_trim(bytes_after(line, last_word)));
}

static Verdict judge_text(const Call *call, Reader *reader, Judging *judging)
{
    bool reads_rows = call->listing >= LISTS_SOME_JOBS;
    bool has_heading = !reads_rows;
    bool empty = true;
    bool complete = true;
    size_t state_column = 0;
    for (Bytes line; reader_line(reader, &line);) {
        empty = false;
        complete = bytes_ends(line, "\n");
        if (bytes_starts(line, "job-ID") && bytes_has(line, " state "))
            state_column = bytes_find(line, " state ") + 1;
        has_heading |= state_column || bytes_starts(line, "queuename") || bytes_starts(line, "####");
        if (reads_rows)
            show_text_row(line, state_column, judging);
    }
    Verdict ending = sge_verdict(reader_finish(reader));
    if (ending != VERDICT_DATA)
        return ending;
    if (!complete || (empty && call->options & SGE_XML))
        return VERDICT_FAILED;
    return empty || has_heading ? VERDICT_DATA : VERDICT_DOUBTFUL;
}

static void ignore_row(const SgeRow *row, void *context)
{
    (void)row, (void)context;
}

/* The jobs in it are not read. Only the outermost brace is not indented. */
static Verdict judge_json(Reader *reader)
{
    bool closed = false;
    for (Bytes line; reader_line(reader, &line);)
        closed = bytes_is(line, "}\n");
    Verdict ending = sge_verdict(reader_finish(reader));
    return ending == VERDICT_DATA && !closed ? VERDICT_DOUBTFUL : ending;
}

Verdict sge_judge_listing(const Call *call, Reader *reader, Judging *judging)
{
    if (call->options & SGE_JSON)
        return judge_json(reader);
    if (!sge_starts_xml(reader))
        return judge_text(call, reader, judging);
    bool reads_rows = call->listing >= LISTS_SOME_JOBS;
    Verdict content = sge_read_xml_rows(reader, reads_rows ? show_xml_row : ignore_row, judging);
    Verdict ending = sge_verdict(reader_finish(reader));
    if (content == VERDICT_FAILED)
        return content;
    return ending == VERDICT_DATA && reads_rows ? content : ending;
}
