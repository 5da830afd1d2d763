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

static bool has_option(Bytes text, const char *option)
{
    for (Bytes line; bytes_take_line(&text, &line);)
        for (Bytes word; bytes_take_word(&line, &word) && word.data[0] != '#';)
            if (bytes_is(word, option))
                return true;
    return false;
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
