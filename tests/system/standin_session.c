#include "tests/system/standin_session.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/support/logged.h"

#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *product_tree(void)
{
    static const char *tree;
    if (!tree)
        tree = getenv("TEST_TREE") ? getenv("TEST_TREE") : dirname(own_folder());
    return tree;
}

static void link_tools(const char *folder)
{
    if (mkdir(folder, 0755) != 0)
        err(1, "cannot make %s", folder);
    for (const char *const *name = ARGV("sh", "cat", "env", "head", "yes", "cksum", "sleep"); *name; name++) {
        char *program = find_program(*name, NULL);
        char *link = formatted("%s/%s", folder, *name);
        if (!program || symlink(program, link) != 0)
            err(1, "cannot link %s", link);
        free(link);
        free(program);
    }
}

void standin_session_begin(const char *dialect, const char *source)
{
    session =
        (Session){.dialect = dialect, .run = process_run, .directory = duplicate("/tmp/qshield-test.XXXXXX")};
    if (!mkdtemp(session.directory))
        err(1, "cannot make %s", session.directory);
    session.log = formatted("%s/cluster/log", session.directory);
    must_run(ARGV(formatted("%s/standin", own_folder()), "init", session_path("cluster"), source));
    link_tools(session_path("tools"));
    char *path = formatted("%s:%s", session_path("cluster/bin"), session_path("tools"));
    session_begin(product_tree(), path,
                  ARGV(formatted("PATH=%s", path), formatted("HOME=%s", session.directory),
                       formatted("SGE_ROOT=%s", session_path("cluster")), "QSHIELD_INTERVAL=10m",
                       "QSHIELD_WATCH=none"));
}

void standin(const char *const *args)
{
    Words argv = {0};
    words_adopt(&argv, formatted("%s/cluster/bin/standin", session.directory));
    for (; *args; args++)
        words_add(&argv, *args);
    must_run(words_list(&argv));
    words_release(&argv);
}

void replace_real_command(const char *name, const char *body)
{
    const char *draft = session_path("draft");
    write_text(draft, formatted("#!/bin/sh\n%s\n", body));
    if (chmod(draft, 0755) != 0 || rename(draft, session_path(formatted("cluster/bin/%s", name))) != 0)
        err(1, "cannot replace the command %s", name);
}

void wrap_real_command(const char *name, const char *body)
{
    const char *moved = session_path(formatted("cluster/bin/real/%s", name));
    must_run(ARGV("mkdir", "-p", session_path("cluster/bin/real")));
    if (rename(session_path(formatted("cluster/bin/%s", name)), moved) != 0)
        err(1, "cannot move the command %s", name);
    replace_real_command(name, formatted("real=%s\n%s", moved, body));
}

void write_text(const char *path, const char *text)
{
    char *folder = duplicate(path);
    must_run(ARGV("mkdir", "-p", dirname(folder)));
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0 || !write_all(fd, bytes_of(text)) || close(fd) != 0)
        err(1, "cannot write %s", path);
    free(folder);
}

bool file_has(const char *path, const char *text)
{
    Buffer content = {0};
    bool found = read_file(path, 512 * MIB, &content) && bytes_has(buffer_bytes(&content), text);
    buffer_release(&content);
    return found;
}
