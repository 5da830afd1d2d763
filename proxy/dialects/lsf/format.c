#include "proxy/dialects/lsf/format.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

const char *const LSF_KEY_FIELD_NAMES[KEY_FIELD_COUNT] = {"jobid", "jobindex", "stat", "job_name"};

/* Fields that are always one word. */
static const char *const PLAIN_FIELDS[] = {
    "jobid", "id", "jobindex", "stat", "user", "queue", "from_host", "exit_code", NULL,
};

static bool is_named(Bytes name, const char *text)
{
    return name.size == strlen(text) && strncasecmp(name.data, text, name.size) == 0;
}

static bool is_plain(Bytes name)
{
    for (const char *const *plain = PLAIN_FIELDS; *plain; plain++)
        if (is_named(name, *plain))
            return true;
    return false;
}

bool lsf_field_is(Bytes name, KeyField field)
{
    return is_named(name, LSF_KEY_FIELD_NAMES[field]) || (field == FIELD_ID && is_named(name, "id")) ||
           (field == FIELD_NAME && is_named(name, "name"));
}

/* One that can occur in an id or a state would hide where the key columns end. */
static bool read_delimiter(Bytes quoted, char *delimiter)
{
    if (quoted.size != 3 || quoted.data[0] != quoted.data[2])
        return false;
    *delimiter = quoted.data[1];
    return (quoted.data[0] == '\'' || quoted.data[0] == '"') && !isalnum((unsigned char)*delimiter) &&
           !strchr("[]-_\n", *delimiter);
}

/* Returns whether the columns after this one can still be counted. */
static bool add_field(LsfFormat *format, Bytes word, bool countable)
{
    Bytes name = bytes_head(word, bytes_find(word, ":"));
    format->field_count++;
    format->has_pids |= is_named(name, "pids");
    if (is_named(name, "all") || bytes_has(word, "="))
        format->understood = false;
    for (KeyField field = 0; field < (KeyField)KEY_FIELD_COUNT; field++) {
        if (!lsf_field_is(name, field) || format->has[field])
            continue;
        format->has[field] = true;
        format->column[field] = countable ? format->field_count : 0;
        format->key_has_width |= name.size < word.size;
    }
    return countable && is_plain(name);
}

LsfFormat lsf_format(Bytes text)
{
    LsfFormat format = {.understood = !bytes_has(text, "\t") && !bytes_has(text, "\n"), .delimiter = ' '};
    size_t end = bytes_find(text, "delimiter=");
    Bytes delimiter = bytes_after(text, end);
    if (bytes_take_prefix(&delimiter, "delimiter="))
        format.understood &= read_delimiter(bytes_trim(delimiter), &format.delimiter);
    Bytes fields = bytes_head(text, end);
    Bytes word;
    for (bool countable = true; bytes_take_word(&fields, &word);)
        countable = add_field(&format, word, countable);
    format.understood &= format.field_count > 0;
    return format;
}

Bytes lsf_column(const LsfFormat *format, KeyField field, Bytes row)
{
    Bytes text = {0};
    for (size_t i = 0; i < format->column[field]; i++) {
        bool taken = format->delimiter == ' ' ? bytes_take_word(&row, &text)
                                              : bytes_take_field(&row, format->delimiter, &text);
        if (!taken)
            return (Bytes){0};
    }
    return bytes_trim(text);
}
