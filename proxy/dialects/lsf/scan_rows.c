/* The layouts with a line for each job. */
#include "proxy/dialects/lsf/scan.h"

#include "proxy/dialects/lsf/format.h"
#include "proxy/dialects/lsf/ids.h"

#include <ctype.h>

enum { TIME_COLUMNS = 7 };

static bool is_header(Bytes line)
{
    for (size_t i = 0; i < line.size; i++)
        if (islower((unsigned char)line.data[i]))
            return false;
    return isupper((unsigned char)line.data[0]);
}

/* False if the output ends first. */
static bool read_header(LsfScan *scan)
{
    Bytes line;
    if (!lsf_scan_line(scan, &line))
        return false;
    scan->muddled |= !is_header(line) && !bytes_starts(line, "%");
    buffer_add(&scan->header, line);
    return true;
}

static void report_columns(LsfScan *scan, const LsfFormat *format, Bytes text)
{
    Bytes rest = text;
    Bytes row;
    if (!bytes_take_line(&rest, &row))
        return;
    LsfRecord record = {.state = lsf_column(format, FIELD_STATE, row), .bytes = text};
    /* No column ahead of the name holds a bracket. */
    Bytes name =
        format->has[FIELD_NAME] && format->delimiter == ' ' ? row : lsf_column(format, FIELD_NAME, row);
    lsf_identify(&record, lsf_column(format, FIELD_ID, row), lsf_column(format, FIELD_INDEX, row),
                 bytes_trim(name));
    lsf_scan_report(scan, &record);
}

/* Further hosts and pending reasons come on indented lines. */
void lsf_scan_table(LsfScan *scan)
{
    if (!scan->request->no_header && !read_header(scan))
        return;
    LsfFormat format = lsf_format(
        bytes_trim(scan->header.size ? buffer_bytes(&scan->header) : bytes_of(LSF_DEFAULT_COLUMNS)));
    Buffer row = {0};
    for (Bytes line; lsf_scan_line(scan, &line);) {
        if (!isspace((unsigned char)line.data[0])) {
            report_columns(scan, &format, buffer_bytes(&row));
            buffer_set(&row, bytes_of(""));
        }
        lsf_scan_append(scan, &row, line);
    }
    report_columns(scan, &format, buffer_bytes(&row));
    buffer_release(&row);
}

static Bytes take_key(Bytes *rest, char delimiter)
{
    Bytes field = {0};
    bytes_take_field(rest, delimiter, &field);
    return bytes_trim(field);
}

/* Takes the name and the two columns after it, which repeat the state and the id. */
static Bytes take_marked_name(Bytes *rest, char delimiter, Bytes id, LsfRecord *record)
{
    Buffer mark = {0};
    buffer_printf(&mark, "%c%.*s%c%.*s%c", delimiter, BYTES_ARG(record->state), delimiter, BYTES_ARG(id),
                  delimiter);
    size_t end = bytes_find(*rest, buffer_text(&mark));
    Bytes name = bytes_head(*rest, end);
    record->forged = end == rest->size || bytes_has(bytes_after(*rest, end + 1), buffer_text(&mark));
    *rest = bytes_after(*rest, end + mark.size);
    buffer_release(&mark);
    return name;
}

static LsfRecord take_keys(const LsfScan *scan, char delimiter, Bytes line)
{
    LsfRecord record = {0};
    Bytes id = take_key(&line, delimiter);
    Bytes index = scan->keys == KEYS_WITH_INDEX ? take_key(&line, delimiter) : (Bytes){0};
    record.state = take_key(&line, delimiter);
    if (scan->keys == KEYS_WITH_NAME)
        record.name = take_marked_name(&line, delimiter, id, &record);
    lsf_identify(&record, id, index, record.name);
    record.bytes = line;
    return record;
}

static void scan_keyed(LsfScan *scan, char delimiter)
{
    Bytes line;
    if (!lsf_scan_line(scan, &line))
        return;
    scan->muddled |= !bytes_starts(line, "JOBID");
    buffer_add(&scan->header, take_keys(scan, delimiter, line).bytes);
    for (JobKey last = JOB_NONE; lsf_scan_line(scan, &line);) {
        LsfRecord record = take_keys(scan, delimiter, line);
        /* A value of the row above held a newline. */
        if (record.job == JOB_NONE || !record.bytes.size)
            record = (LsfRecord){.job = last, .forged = true};
        last = record.job;
        lsf_scan_report(scan, &record);
    }
}

void lsf_scan_custom(LsfScan *scan)
{
    LsfFormat format = lsf_format(bytes_of(scan->request->fields));
    if (scan->keys != KEYS_NONE) {
        scan_keyed(scan, format.delimiter);
        return;
    }
    if (!scan->request->no_header && !read_header(scan))
        return;
    for (Bytes line; lsf_scan_line(scan, &line);)
        report_columns(scan, &format, line);
}

Bytes lsf_without_last_word(Bytes text)
{
    text = bytes_trim(text);
    while (text.size && text.data[text.size - 1] != ' ')
        text.size--;
    return text;
}

static void report_times(LsfScan *scan, Bytes line)
{
    LsfRecord record = {.bytes = line};
    Bytes id = {0};
    Bytes user;
    bytes_take_word(&line, &id);
    bytes_take_word(&line, &user);
    for (int i = 0; i < TIME_COLUMNS; i++)
        line = lsf_without_last_word(line);
    record.name = bytes_trim(line);
    record.job = lsf_parse_id(id);
    if (record.job == JOB_NONE && bytes_has(id, "[")) {
        /* The column was too narrow for the index, but the name has it too. */
        lsf_identify(&record, bytes_head(id, bytes_find(id, "[")), (Bytes){0}, record.name);
        record.from_name = false;
    }
    lsf_scan_report(scan, &record);
}

void lsf_scan_times(LsfScan *scan)
{
    Bytes line;
    if (!lsf_scan_line(scan, &line))
        return;
    scan->muddled |= !bytes_starts(line, "Summary of time");
    buffer_add(&scan->header, line);
    if (!read_header(scan))
        return;
    while (lsf_scan_line(scan, &line)) {
        if (bytes_is(line, "\n") || scan->footer.size)
            lsf_scan_append(scan, &scan->footer, line);
        else
            report_times(scan, line);
    }
    scan->muddled |= bytes_trim(buffer_bytes(&scan->footer)).size > 0;
}
