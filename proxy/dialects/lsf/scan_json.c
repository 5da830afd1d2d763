/*
 * `bjobs -json`, which prints a member to a line. It is read by lines because the records must keep their
 * bytes, and need not be valid UTF-8.
 */
#include "proxy/dialects/lsf/scan.h"

#include "proxy/dialects/lsf/format.h"

typedef enum { BEFORE_RECORDS, BETWEEN_RECORDS, IN_RECORD, AFTER_RECORDS, AFTER_DOCUMENT } Place;

typedef struct {
    LsfScan *scan;
    LsfFormat format;
    Place place;
    uint64_t announced;
    uint64_t seen;
    Buffer members;
    Buffer keys[KEY_FIELD_COUNT];
    bool is_error;
    bool forged;
} Document;

/* Splits `"NAME": value,` and takes the quotes off a string. */
static bool split_member(Bytes text, Bytes *name, Bytes *value)
{
    if (!bytes_take_prefix(&text, "\"") || !bytes_take_field(&text, '"', name) ||
        !bytes_take_prefix(&text, ":"))
        return false;
    *value = bytes_trim(text);
    if (bytes_ends(*value, ","))
        value->size--;
    if (bytes_take_prefix(value, "\"") && bytes_ends(*value, "\""))
        value->size--;
    return true;
}

static void read_member(Document *document, Bytes line)
{
    Bytes name = {0};
    Bytes value = {0};
    document->forged |= !split_member(bytes_trim(line), &name, &value);
    if (bytes_is(name, "ERROR")) {
        document->is_error = true;
        document->scan->muddled |= !lsf_scan_message(document->scan, value);
    }
    for (KeyField field = 0; field < (KeyField)KEY_FIELD_COUNT; field++) {
        if (!lsf_field_is(name, field))
            continue;
        buffer_set(&document->keys[field], value);
        if (document->scan->keys != KEYS_NONE && !document->format.has[field])
            return;
    }
    lsf_scan_append(document->scan, &document->members, line);
}

static void close_record(Document *document)
{
    Buffer *keys = document->keys;
    LsfRecord record = {
        .forged = document->forged,
        .state = buffer_bytes(&keys[FIELD_STATE]),
        .name = buffer_bytes(&keys[FIELD_NAME]),
        .bytes = buffer_bytes(&document->members),
    };
    lsf_identify(&record, buffer_bytes(&keys[FIELD_ID]), buffer_bytes(&keys[FIELD_INDEX]), record.name);
    if (!document->is_error)
        lsf_scan_report(document->scan, &record);
    document->seen++;
    document->is_error = document->forged = false;
    buffer_set(&document->members, bytes_of(""));
    for (size_t i = 0; i < KEY_FIELD_COUNT; i++)
        buffer_set(&keys[i], bytes_of(""));
}

/* IBM LSF gives each brace a line, and volclava joins them: `}, {`. */
static void read_braces(Document *document, Bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '{' && document->place == BETWEEN_RECORDS) {
            document->place = IN_RECORD;
        } else if (c == '}' && document->place == IN_RECORD) {
            close_record(document);
            document->place = BETWEEN_RECORDS;
        } else if (c == ']' && document->place == BETWEEN_RECORDS) {
            document->place = AFTER_RECORDS;
        } else if (c == '}' && document->place == AFTER_RECORDS) {
            document->place = AFTER_DOCUMENT;
        } else if (c != ',' && c != ' ') {
            document->scan->muddled = true;
        }
    }
}

static void read_preamble(Document *document, Bytes text)
{
    Bytes name;
    Bytes value;
    if (!split_member(text, &name, &value)) {
        document->scan->muddled |= !bytes_is(text, "{");
    } else if (bytes_is(name, "JOBS")) {
        document->scan->muddled |= !bytes_take_number(&value, &document->announced);
    } else if (bytes_is(name, "RECORDS") && bytes_take_prefix(&value, "[")) {
        document->place = BETWEEN_RECORDS;
        read_braces(document, value);
    }
}

static void finish_document(const Document *document)
{
    LsfScan *scan = document->scan;
    if (document->place == BEFORE_RECORDS)
        return;
    scan->cut_off |= document->place != AFTER_DOCUMENT;
    scan->muddled |= document->seen != document->announced;
    /* An id always has a record, be it an error, unless the server did not answer. */
    scan->nothing_found |= !document->seen && (scan->keys != KEYS_NONE || !scan->request->has_operands);
}

void lsf_scan_json(LsfScan *scan)
{
    Document document = {.scan = scan, .format = lsf_format(bytes_of(scan->request->fields))};
    for (Bytes line; lsf_scan_line(scan, &line);) {
        Bytes text = bytes_trim(line);
        if (document.place == BEFORE_RECORDS)
            read_preamble(&document, text);
        else if (document.place == IN_RECORD && !bytes_starts(text, "}"))
            read_member(&document, line);
        else
            read_braces(&document, text);
    }
    finish_document(&document);
    buffer_release(&document.members);
    for (size_t i = 0; i < KEY_FIELD_COUNT; i++)
        buffer_release(&document.keys[i]);
}
