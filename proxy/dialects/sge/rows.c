#include "proxy/dialects/sge/rows.h"

static void row_release(SgeRow *row)
{
    buffer_release(&row->name);
    buffer_release(&row->owner);
    buffer_release(&row->state);
    buffer_release(&row->queue);
    buffer_release(&row->tasks);
    buffer_release(&row->slots);
    *row = (SgeRow){0};
}

/* What -r adds. */
static void read_request_field(Bytes line, SgeRow *row)
{
    Bytes name;
    Bytes value;
    row->has_requests |= bytes_starts(line, "<full_job_name>");
    row->has_predecessor |=
        bytes_starts(line, "<predecessor_jobs>") || bytes_starts(line, "<ad_predecessor_jobs>");
    if (bytes_take_prefix(&line, "<hard_request name=\"") && bytes_take_field(&line, '"', &name) &&
        bytes_take_field(&line, '>', &value) && bytes_take_field(&line, '<', &value))
        sge_add_request(&row->requests, name, value);
    /* Under -t, `slots` is that of one process. */
    else if (bytes_starts(line, "<granted_pe ") && bytes_take_field(&line, '>', &value) &&
             bytes_take_field(&line, '<', &value))
        buffer_set(&row->slots, value);
}

static void read_field(Bytes line, SgeRow *row)
{
    Bytes value;
    if (sge_xml_value(line, "JB_job_number", &value))
        sge_number(value, &row->number);
    else if (sge_xml_value(line, "JB_name", &value))
        sge_xml_unescape(value, &row->name);
    else if (sge_xml_value(line, "JB_owner", &value))
        sge_xml_unescape(value, &row->owner);
    else if (sge_xml_value(line, "state", &value))
        buffer_set(&row->state, value);
    else if (sge_xml_value(line, "queue_name", &value))
        sge_xml_unescape(value, &row->queue);
    else if (sge_xml_value(line, "tasks", &value))
        buffer_set(&row->tasks, value);
    else if (sge_xml_value(line, "slots", &value))
        buffer_set(&row->slots, value);
    else if (sge_xml_value(line, "JB_submission_time", &value))
        row->submit_time = sge_time(value);
    else if (sge_xml_value(line, "JAT_start_time", &value))
        row->start_time = sge_time(value);
    else
        read_request_field(line, row);
}

/* Only the root's tags are not indented. Under -f, running jobs stand inside their queue's element. */
Verdict sge_read_xml_rows(Reader *reader, SgeRowVisitor *visit, void *context)
{
    SgeRow row = {0};
    Buffer enclosing_queue = {0};
    bool closed = false;
    bool about_jobs = true;
    for (Bytes line, value; !closed && reader_line(reader, &line);) {
        closed = bytes_starts(line, "</") && bytes_ends(line, ">\n") && !bytes_has(line, "unication_error");
        about_jobs &= !closed || bytes_starts(line, "</job_info>");
        line = bytes_trim(line);
        about_jobs &= !bytes_is(line, "<cluster_queue_summary>");
        if (bytes_is(line, "</job_list>")) {
            if (!row.queue.size)
                buffer_set(&row.queue, buffer_bytes(&enclosing_queue));
            if (row.number)
                visit(&row, context);
            row_release(&row);
        } else if (sge_xml_value(line, "name", &value) || bytes_is(line, "</Queue-List>")) {
            sge_xml_unescape(line.data[1] == '/' ? (Bytes){0} : value, &enclosing_queue);
        } else {
            read_field(line, &row);
        }
    }
    row_release(&row);
    buffer_release(&enclosing_queue);
    return !closed ? VERDICT_FAILED : about_jobs ? VERDICT_DATA : VERDICT_DOUBTFUL;
}

static bool take_into(Bytes *rest, Buffer *field)
{
    Bytes word = {0};
    bool found = bytes_take_word(rest, &word);
    buffer_set(field, word);
    return found;
}

/* Number, priority, name, owner, state, date, time, a queue if it runs, slots, and tasks in an array. */
static bool read_text_row(Bytes line, SgeRow *row)
{
    Bytes word;
    if (!bytes_take_word(&line, &word) || !sge_number(word, &row->number) || !bytes_take_word(&line, &word) ||
        !take_into(&line, &row->name) || !take_into(&line, &row->owner) || !take_into(&line, &row->state))
        return false;
    Bytes date;
    if (!bytes_take_word(&line, &date) || !bytes_take_word(&line, &word))
        return false;
    int64_t time = sge_time((Bytes){date.data, (size_t)(word.data - date.data) + word.size});
    bool runs = bytes_has(line, "@");
    *(runs ? &row->start_time : &row->submit_time) = time;
    if (runs)
        take_into(&line, &row->queue);
    take_into(&line, &row->slots);
    take_into(&line, &row->tasks);
    return time && row->slots.size;
}

Verdict sge_read_text_rows(Reader *reader, SgeRowVisitor *visit, void *context)
{
    Bytes heading;
    Bytes line;
    if (!reader_line(reader, &heading) || !reader_line(reader, &line) || !bytes_starts(line, "----"))
        return VERDICT_DOUBTFUL;
    Verdict verdict = VERDICT_DATA;
    while (verdict == VERDICT_DATA && reader_line(reader, &line)) {
        SgeRow row = {0};
        if (!bytes_ends(line, "\n"))
            verdict = VERDICT_FAILED;
        else if (!read_text_row(line, &row))
            verdict = VERDICT_DOUBTFUL;
        else
            visit(&row, context);
        row_release(&row);
    }
    return verdict;
}

/* `z` is for zombie; Open Cluster Scheduler 9.2 says `f`. */
bool sge_state_has_ended(Bytes state)
{
    return bytes_is(state, "z") || bytes_is(state, "f");
}

bool sge_next_task(SgeTasks *tasks, uint64_t *task)
{
    while (!tasks->range.first || tasks->range.first > tasks->range.last)
        if (!sge_take_range(&tasks->rest, &tasks->range))
            return false;
    *task = tasks->range.first;
    tasks->range.first += tasks->range.step;
    return *task <= JOB_MAX_TASK;
}
