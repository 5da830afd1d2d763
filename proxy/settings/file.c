#include "proxy/settings/file.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/log.h"
#include "common/memory.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ini.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_FILE (256 * KIB)
/* inih cuts a longer line without a word. */
enum { LONGEST_LINE = 196, MOST_PROBLEMS = 50 };

static const char *const SECTION_NAMES[] = {"defaults", "service", "limits", "group", "user"};

typedef enum { BEFORE_SECTIONS, IN_SECTION, IN_BAD_SECTION } Position;

typedef struct {
    const char *path;
    FileRole role;
    Entries *entries;
    Words *problems;
    size_t problem_count;
    unsigned line;
    Position position;
    SectionKind section;
    Buffer whom;
} Parse;

__attribute__((format(printf, 2, 3))) static void complain(Parse *parse, const char *format, ...)
{
    if (parse->problem_count++ >= MOST_PROBLEMS)
        return;
    char cause[LOG_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    Buffer problem = {0};
    buffer_printf(&problem, parse->line ? "%s:%u: " : "%s: ", parse->path, parse->line);
    add_printable(&problem, bytes_of(cause));
    words_adopt(parse->problems, problem.data);
}

static Bytes unquoted(Bytes text)
{
    bool quoted = text.size >= 2 && strchr("\"'", text.data[0]) && text.data[text.size - 1] == text.data[0];
    return quoted ? (Bytes){text.data + 1, text.size - 2} : text;
}

static bool find_section(Bytes name, SectionKind *kind)
{
    for (size_t i = 0; i < COUNT_OF(SECTION_NAMES); i++)
        if (name.size == strlen(SECTION_NAMES[i]) &&
            strncasecmp(name.data, SECTION_NAMES[i], name.size) == 0) {
            *kind = (SectionKind)i;
            return true;
        }
    return false;
}

/* Not left to inih, which cuts long group names short and does not report an empty section. */
static void take_heading(Parse *parse, Bytes line)
{
    Bytes rest = bytes_after(bytes_head(line, line.size - 1), 1);
    Bytes word = {0};
    bool known = bytes_take_word(&rest, &word) && find_section(word, &parse->section);
    buffer_set(&parse->whom, unquoted(bytes_trim(rest)));
    bool named = parse->whom.size > 0;

    parse->position = IN_BAD_SECTION;
    if (!bytes_ends(line, "]"))
        complain(parse, "a section heading must end with ] and have its line to itself");
    else if (parse->role == FILE_OF_USER && !(known && !named && parse->section == SECTION_DEFAULTS))
        complain(parse, "%.*s does not count in a user's file, which needs no section", BYTES_ARG(line));
    else if (!known || named != (parse->section >= SECTION_GROUP))
        complain(
            parse,
            "unknown section %.*s; there are [defaults], [limits], [group NAME], [user NAME] and [service]",
            BYTES_ARG(line));
    else if (bytes_has(rest, ","))
        complain(parse, "%.*s names several; give each its own section", BYTES_ARG(line));
    else
        parse->position = IN_SECTION;
}

/* The limit that caps a setting is what somebody who writes that setting under [limits] wants. */
static const char *limit_for(const Setting *setting)
{
    if (setting == &SETTINGS[SETTING_INTERVAL] || setting == &SETTINGS[SETTING_WATCH])
        return "; did you mean min_interval?";
    if (setting == &SETTINGS[SETTING_RATE] || setting == &SETTINGS[SETTING_PASS_RATE])
        return "; did you mean max_rate?";
    bool is_burst = setting == &SETTINGS[SETTING_BURST] || setting == &SETTINGS[SETTING_PASS_BURST];
    return is_burst ? "; did you mean max_burst?" : "";
}

static bool belongs_in(const Setting *setting, SectionKind section)
{
    switch (setting->scope) {
    case SCOPE_ANYONE:
        return section == SECTION_DEFAULTS;
    case SCOPE_BOTH:
        return section != SECTION_SERVICE;
    case SCOPE_LIMIT:
        return section >= SECTION_LIMITS;
    case SCOPE_SITE:
        return section == SECTION_LIMITS;
    default:
        return section == SECTION_SERVICE;
    }
}

static bool check_place(Parse *parse, const Setting *setting)
{
    if (parse->role == FILE_OF_USER && !is_for_users(setting))
        complain(parse, "only the site can set %s, in " SITE_FILE, setting->name);
    else if (parse->position != BEFORE_SECTIONS && belongs_in(setting, parse->section))
        return true;
    else if (setting->scope == SCOPE_ANYONE)
        complain(parse, "%s belongs under [defaults]%s", setting->name,
                 parse->section >= SECTION_LIMITS ? limit_for(setting) : "");
    else
        complain(parse, "%s belongs under [%s]", short_name(setting),
                 setting->scope == SCOPE_SERVICE ? "service" : "limits");
    return false;
}

static bool check_repeat(Parse *parse, const Entry *entry)
{
    for (size_t i = 0; i < parse->entries->count; i++) {
        const Entry *earlier = &parse->entries->items[i];
        if (earlier->setting == entry->setting && earlier->section == entry->section &&
            strcmp(earlier->whom, entry->whom) == 0 && strcmp(earlier->value, entry->value) != 0) {
            complain(parse, "%s already has another value on line %u", entry->setting->name, earlier->line);
            return false;
        }
    }
    return true;
}

static void entry_release(Entry *entry)
{
    free(entry->value);
    free(entry->whom);
}

static void entries_adopt(Entries *entries, Entry entry)
{
    entries->items = make_room(entries->items, entries->count, &entries->capacity, sizeof entry);
    entries->items[entries->count++] = entry;
}

static void add_entry(Parse *parse, const Setting *setting, Bytes value)
{
    Entry entry = {setting, bytes_copy(value), parse->section, duplicate(buffer_text(&parse->whom)),
                   parse->line};
    Settings scratch = {0};
    Buffer cause = {0};
    bool valid = setting_parse(setting, entry.value, &scratch, &cause);
    if (!valid)
        complain(parse, "%s", buffer_text(&cause));
    buffer_release(&cause);
    if (!valid || !check_repeat(parse, &entry)) {
        entry_release(&entry);
        return;
    }
    entries_adopt(parse->entries, entry);
}

/* [service] has names of its own, and one of them is `listen`. */
static const Setting *find_setting(const Parse *parse, const char *name, const Setting *(*find)(Bytes, bool))
{
    bool in_service = parse->section == SECTION_SERVICE;
    const Setting *setting = find(bytes_of(name), in_service);
    return setting ? setting : find(bytes_of(name), !in_service);
}

static int take_pair(void *context, const char *section, const char *name, const char *value)
{
    (void)section;
    Parse *parse = context;
    const Setting *setting = find_setting(parse, name, setting_named);
    const Setting *meant = setting ? NULL : find_setting(parse, name, setting_like);
    if (!setting && strchr(name, '@')) /* a piece of an address, with its password */
        complain(parse, "expected NAME = VALUE");
    else if (meant)
        complain(parse, "unknown setting \"%s\"; did you mean %s?", name, short_name(meant));
    else if (!setting)
        complain(parse, "unknown setting \"%s\"; `qshield config` lists them all", name);
    else if (check_place(parse, setting))
        add_entry(parse, setting, unquoted(bytes_of(value)));
    return 1;
}

static Bytes without_comment(Bytes line)
{
    for (size_t i = 0; i < line.size; i++)
        if (strchr("#;", line.data[i]) && (i == 0 || isspace((unsigned char)line.data[i - 1])))
            return bytes_head(line, i);
    return line;
}

/* inih gets one line at a time: it would join an indented line to the last, and report one error only. */
static void take_line(Parse *parse, Bytes line)
{
    bytes_take_prefix(&line, "\xef\xbb\xbf");
    line = bytes_trim(without_comment(line));
    if (bytes_starts(line, "[")) {
        take_heading(parse, line);
    } else if (line.size > LONGEST_LINE) {
        complain(parse, "the line is longer than %d bytes", LONGEST_LINE);
    } else if (line.size && parse->position != IN_BAD_SECTION) {
        char *text = bytes_copy(line);
        if (ini_parse_string(text, take_pair, parse) != 0)
            complain(parse, "expected NAME = VALUE");
        free(text);
    }
}

/* Text that was pasted from a web page has them, and no editor shows them. */
static void blank_no_break_spaces(Buffer *content)
{
    for (char *found = content->data; found && (found = strstr(found, "\xc2\xa0"));)
        found[0] = found[1] = ' ';
}

static void take_text(Parse *parse, Buffer *content)
{
    blank_no_break_spaces(content);
    const char *text = buffer_text(content);
    if (strlen(text) != content->size) {
        complain(parse, "it holds NUL bytes, as UTF-16 does; save it as UTF-8");
        return;
    }
    while (*text) {
        Bytes line = {text, strcspn(text, "\r\n")};
        parse->line++;
        take_line(parse, line);
        text += line.size;
        text += *text == '\r';
        text += *text == '\n';
    }
}

/* The checks are on the descriptor, so they hold for the bytes that are read. */
static FileVerdict take_descriptor(Parse *parse, int fd, uid_t owner)
{
    struct stat file = {0};
    bool regular = fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
    if (owner != ANY_OWNER && (file.st_uid != owner || (file.st_mode & (S_IWGRP | S_IWOTH)))) {
        complain(parse, "it counts only if root owns it and nobody else can write it (owner %u, mode %04o)",
                 (unsigned)file.st_uid, (unsigned)file.st_mode & ALLPERMS);
        return FILE_UNTRUSTED;
    }
    Buffer content = {0};
    if (!regular)
        complain(parse, "cannot read it: not a regular file");
    else if (read_all(fd, LONGEST_FILE, &content))
        take_text(parse, &content);
    else if (errno == EFBIG)
        complain(parse, "it is larger than %zu KiB", LONGEST_FILE / KIB);
    else
        complain(parse, "cannot read it: %s", strerror(errno));
    buffer_release(&content);
    return parse->problem_count ? FILE_BROKEN : FILE_GOOD;
}

FileVerdict settings_file_read(const char *path, FileRole role, uid_t owner, Entries *entries,
                               Words *problems)
{
    Parse parse = {.path = path, .role = role, .entries = entries, .problems = problems};
    parse.position = role == FILE_OF_USER ? IN_SECTION : BEFORE_SECTIONS;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return FILE_ABSENT;
    if (fd < 0) {
        complain(&parse, "cannot open it: %s", strerror(errno));
        return FILE_BROKEN;
    }
    FileVerdict verdict = take_descriptor(&parse, fd, owner);
    close(fd);
    buffer_release(&parse.whom);
    return verdict;
}

void entries_copy(Entries *entries, const Entries *more)
{
    for (size_t i = 0; i < more->count; i++) {
        Entry entry = more->items[i];
        entry.value = duplicate(entry.value);
        entry.whom = duplicate(entry.whom);
        entries_adopt(entries, entry);
    }
}

void entries_keep(Entries *entries, bool (*is_wanted)(const Entry *entry))
{
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (is_wanted(&entries->items[i]))
            entries->items[kept++] = entries->items[i];
        else
            entry_release(&entries->items[i]);
    entries->count = kept;
}

void entries_release(Entries *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        entry_release(&entries->items[i]);
    free(entries->items);
    *entries = (Entries){0};
}
