#include "tests/system/product/product.h"

#include "common/files.h"
#include "common/memory.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

static void begin_on(const char *dialect)
{
    standin_session_begin(dialect, dialect);
    standin(ARGV("generate", "5", "held"));
}

void on_grid_engine(void)
{
    begin_on("sge");
}

void on_pbs(void)
{
    begin_on("pbs");
}

void expect_real_answer(const char *const *argv)
{
    Words words = words_from(argv);
    char *label = words_joined(&words);
    for (Streams streams = STREAMS_APART; streams <= STREAMS_ONE_FILE; streams++) {
        const Ran *actual = call_as(THROUGH_SHIMS, streams, argv);
        expect_output(ran_output(call_as(AROUND_SHIMS, streams, argv)), ran_output(actual), label);
    }
    free(label);
    words_release(&words);
}

static size_t commands_for_sweep(Pattern poll)
{
    size_t before = real_status_commands();
    for (uint64_t number = 1; number <= 5; number++) {
        Words argv = pattern_with_numbers(poll, &number, 1);
        cr_assert_eq(shimmed(words_list(&argv))->status, 0);
        words_release(&argv);
    }
    return real_status_commands() - before;
}

void warm_up(Pattern poll)
{
    for (int sweeps = 1; commands_for_sweep(poll) > 0; sweeps++)
        cr_assert_lt(sweeps, 5, "the cache does not warm up:\n%s", real_commands_text());
}

const char *all_output(const char *const *argv)
{
    return buffer_text(&call_as(THROUGH_SHIMS, STREAMS_ONE_FILE, argv)->out);
}

static void put_first_on_path(const char *folders)
{
    Words *environment = &session.environments[THROUGH_SHIMS];
    environment_set(environment,
                    formatted("PATH=%s:%s", folders, environment_get(words_list(environment), "PATH")));
}

void add_shims_of(const char *dialect)
{
    put_first_on_path(formatted("%s/libexec/qshield/shims/%s", product_tree(), dialect));
}

const char *use_copy_of_tree(void)
{
    const char *tree = session_path("tree");
    must_run(
        ARGV("sh", "-c", "mkdir \"$1\" && cp -a \"$0/bin\" \"$0/libexec\" \"$1\"", product_tree(), tree));
    environment_set(&session.environments[THROUGH_SHIMS],
                    formatted("PATH=%s/libexec/qshield/shims/%s:%s/bin:%s", tree, session.dialect, tree,
                              environment_get(words_list(&session.environments[AROUND_SHIMS]), "PATH")));
    return tree;
}

void on_grid_engine_in_own_tmp(void)
{
    if (geteuid() != 0 || bytes_starts(bytes_of(product_tree()), "/tmp/") || unshare(CLONE_NEWNS) != 0)
        cr_skip_test("only root can make a /tmp of its own, and not for a build in there");
    cr_assert(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
              mount("none", "/tmp", "tmpfs", 0, NULL) == 0 &&
              mount("none", "/dev/shm", "tmpfs", 0, NULL) == 0);
    on_grid_engine();
}

size_t marks_of_kind(MarkKind kind)
{
    Buffer journal = {0};
    read_file(session_path("run/marks"), 64 * MIB, &journal);
    size_t count = 0;
    Mark mark;
    for (Bytes rest = buffer_bytes(&journal); mark_take(&rest, &mark) == MARK_TAKEN;)
        count += mark.kind == kind;
    buffer_release(&journal);
    return count;
}
