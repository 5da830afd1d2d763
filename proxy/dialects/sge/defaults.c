/*
 * The files that add default options to qstat. An option on the command line replaces the same option from a
 * file, and a lone comma is an empty list, so `-q ,` undoes a site's `-q all.q`. `-q '*'` would not: it hides
 * the jobs that no queue can run.
 */
#include "proxy/dialects/sge/sge.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"

static const char *const LIST_OPTIONS[] = {"-g", "-l", "-pe", "-q", "-U"};

/* One in the working directory is not read. */
void sge_default_files(const Invocation *invocation, Words *paths)
{
    sge_add_common_path(invocation, "sge_qstat", paths);
    words_adopt(paths, formatted("%s/.sge_qstat", invocation->home));
}

/* `rest` becomes what follows the option on its line. */
static bool find_option(Bytes text, const char *option, Bytes *rest)
{
    while (bytes_take_line(&text, rest))
        for (Bytes word; bytes_take_word(rest, &word) && word.data[0] != '#';)
            if (bytes_is(word, option))
                return true;
    return false;
}

static bool has_option(Bytes text, const char *option)
{
    return find_option(text, option, &(Bytes){0});
}

static Buffer read_defaults(const Invocation *invocation)
{
    Words paths = {0};
    Buffer text = {0};
    sge_default_files(invocation, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        read_file(paths.items[i], MIB, &text);
        buffer_add_char(&text, '\n');
    }
    words_release(&paths);
    return text;
}

bool sge_has_default(const Invocation *invocation, const char *option)
{
    Buffer text = read_defaults(invocation);
    bool found = has_option(buffer_bytes(&text), option);
    buffer_release(&text);
    return found;
}

static bool is_given(const Invocation *invocation, const char *option)
{
    for (size_t i = 0; i < invocation->arg_count; i++)
        if (strcmp(invocation->args[i], option) == 0)
            return true;
    return false;
}

/* The commonest default, `-u *`, hides none. */
bool sge_defaults_may_hide_jobs(const Invocation *invocation)
{
    static const char *const FILTERS[] = {"-l", "-pe", "-q", "-qs", "-s", "-u", "-U"};
    Buffer text = read_defaults(invocation);
    bool hides = false;
    for (size_t i = 0; i < COUNT_OF(FILTERS); i++) {
        Bytes rest;
        Bytes value = {0};
        if (is_given(invocation, FILTERS[i]) || !find_option(buffer_bytes(&text), FILTERS[i], &rest))
            continue;
        bytes_take_word(&rest, &value);
        hides |= strcmp(FILTERS[i], "-u") != 0 || !bytes_is(value, "*");
    }
    buffer_release(&text);
    return hides;
}

/* Only those that are set: each makes the master send its queues as well. */
void sge_undo_defaults(const Invocation *invocation, Words *args)
{
    Buffer text = read_defaults(invocation);
    for (size_t i = 0; i < COUNT_OF(LIST_OPTIONS); i++) {
        if (has_option(buffer_bytes(&text), LIST_OPTIONS[i])) {
            words_add(args, LIST_OPTIONS[i]);
            words_add(args, ",");
        }
    }
    buffer_release(&text);
}
