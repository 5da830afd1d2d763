/* Whatever is wrong with the installation or the caller's limits, the real command runs. */
#include "common/files.h"
#include "common/memory.h"
#include "common/version.h"
#include "shims/lookup.h"
#include "tests/system/product/product.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(never_in_the_way, .init = on_grid_engine, .fini = session_end);
TestSuite(taken_names, .init = on_grid_engine_in_own_tmp, .fini = session_end);

static void expect_caching(void)
{
    shimmed(ARGV("qstat"));
    size_t before = real_commands_like("qstat\n");
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "g1"));
    cr_expect_eq(real_commands_like("qstat\n"), before);
}

static void expect_everything_to_work(void)
{
    expect_real_answer(ARGV("qstat"));
    expect_real_answer(ARGV("env", "QSHIELD_BYPASS=1", "qstat", "-j", "1"));
    cr_expect_str_eq(all_output(ARGV("qsub", "-terse", "-h", "true")), "6\n");
    cr_expect_eq(shimmed(ARGV("qdel", "6"))->status, 0);
}

static void replace_file(const char *path, Bytes content)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0755);
    cr_assert(write_all(fd, content) && close(fd) == 0);
}

static Buffer content_of(const char *path)
{
    Buffer content = {0};
    cr_assert(read_file(path, 512 * MIB, &content));
    return content;
}

static void replace_text(Buffer *content, const char *text, const char *with)
{
    size_t count = 0;
    for (char *at; (at = memmem(content->data, content->size, text, strlen(text))); count++)
        memcpy(at, with, strlen(text));
    cr_assert_gt(count, 0);
}

Test(never_in_the_way, a_library_is_missing)
{
    session_set("QSHIELD_RUN=1");
    const char *program = formatted("%s/bin/qshield", use_copy_of_tree());
    Buffer content = content_of(program);
    replace_text(&content, "libc.so.6", "libX.so.6");
    replace_file(program, buffer_bytes(&content));
    cr_assert_eq(shimmed(ARGV("qshield", "--version"))->status, 127);
    expect_everything_to_work();
}

Test(never_in_the_way, a_proxy_that_cannot_run_is_started_once_a_call)
{
    session_set("QSHIELD_RUN=1");
    const char *starts = session_path("starts");
    const char *script = formatted("#!/bin/sh\ntest \"$1\" = serve && echo start >>%s\nexit 1\n", starts);
    replace_file(formatted("%s/bin/qshield", use_copy_of_tree()), bytes_of(script));
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "g1"));
    Buffer content = content_of(starts);
    cr_expect_str_eq(buffer_text(&content), "start\n");
}

/* As a newer ld lays it out when there is no build id. */
static void move_notes_to_the_end(Buffer *program)
{
    Buffer notes = {0};
    const ElfW(Ehdr) *file = (const void *)program->data;
    ElfW(Phdr) *segments = (void *)(program->data + file->e_phoff);
    for (ElfW(Phdr) *segment = segments; segment < segments + file->e_phnum; segment++) {
        Bytes note = {program->data + segment->p_offset, segment->p_filesz};
        if (segment->p_type != PT_NOTE || !bytes_has(note, SHIM_NOTE_NAME))
            continue;
        segment->p_offset = program->size + notes.size;
        buffer_add(&notes, note);
    }
    replace_text(&(Buffer){program->data, 4096, 0}, SHIM_NOTE_NAME, "moved-to-end");
    buffer_add(program, buffer_bytes(&notes));
}

Test(never_in_the_way, the_note_of_a_shim_lies_far_into_the_file)
{
    const char *shim = formatted("%s/libexec/qshield/shim", use_copy_of_tree());
    Buffer content = content_of(shim);
    move_notes_to_the_end(&content);
    replace_file(shim, buffer_bytes(&content));
    RealProgram found;
    const char *path = environment_get(words_list(&session.environments[THROUGH_SHIMS]), "PATH");
    cr_assert(real_program_on_path(path, "qstat", &found));
    cr_assert_str_eq(found.path, session_path("cluster/bin/qstat"));
    expect_everything_to_work();
    expect_caching();
}

Test(never_in_the_way, a_shim_has_lost_its_note)
{
    const char *shim = formatted("%s/libexec/qshield/shim", use_copy_of_tree());
    Buffer content = content_of(shim);
    replace_text(&(Buffer){content.data, content.size, 0}, SHIM_NOTE_NAME, "another-note");
    replace_file(shim, buffer_bytes(&content));
    /* This call only execs. With any other, a shim that finds itself would fork without end. */
    cr_assert_not(shimmed(ARGV("qstat", "--version"))->timed_out);
    expect_everything_to_work();
}

Test(never_in_the_way, the_shim_is_newer_than_the_command)
{
    const char *shim = formatted("%s/libexec/qshield/shim", use_copy_of_tree());
    Buffer content = content_of(shim);
    char *newer = duplicate(QSHIELD_VERSION);
    newer[0] = '9';
    replace_text(&content, QSHIELD_VERSION, newer);
    replace_file(shim, buffer_bytes(&content));
    expect_everything_to_work();
    const Ran *doctor = shimmed(ARGV("qshield", "doctor"));
    cr_expect(doctor->status == 1 && ran_printed(doctor, "of another version"));
}

Test(never_in_the_way, the_same_version_is_installed_again)
{
    const char *program = formatted("%s/bin/qshield", use_copy_of_tree());
    expect_caching();
    pid_t old = proxy_pid();
    must_run(ARGV("sh", "-c", "cp \"$0\" \"$0.new\" && mv \"$0.new\" \"$0\"", program));
    WAIT_UNTIL(!ran_printed(shimmed(ARGV("qstat")), "g1") || (proxy_pid() && proxy_pid() != old));
    cr_expect(proxy_pid() && proxy_pid() != old);
}

Test(never_in_the_way, the_first_call_has_a_tight_umask)
{
    cr_expect(ran_printed(shimmed(ARGV("sh", "-c", "umask 777; qsub -h true; qstat")), "g1"));
    struct stat file;
    cr_expect(stat(session.runtime, &file) == 0 && (file.st_mode & ALLPERMS) == 0700);
    for (const char *const *name = ARGV("run/marks", "run/proxy.lock", "run/proxy.sock"); *name; name++)
        cr_expect(stat(session_path(*name), &file) == 0 && (file.st_mode & 0600) == 0600, "%s", *name);
    expect_caching();
}

Test(never_in_the_way, a_starter_with_low_limits_leaves_the_proxy_to_another)
{
    for (const char *const *limit = ARGV("-f 100", "-n 24"); *limit; limit++) {
        cr_expect(ran_printed(shimmed(ARGV("sh", "-c", formatted("ulimit %s; qstat", *limit))), "g1"));
        cr_expect_eq(proxy_pid(), 0, "%s", *limit);
    }
    expect_text(all_output(ARGV("sh", "-c", "ulimit -f 100; qshield doctor")), "`ulimit -f` is too low");
    cr_expect(ran_printed(shimmed(ARGV("sh", "-c", "ulimit -S -f 100; qstat")), "g1"));
    cr_expect_not(file_has(formatted("/proc/%d/limits", (int)proxy_pid()), " 51200 "));
    expect_caching();
}

Test(never_in_the_way, no_file_may_grow_and_few_may_open)
{
    replace_real_command("qstat", "echo listed");
    replace_real_command("qsub", "echo 7");
    replace_real_command("qdel", "echo deleted");
    replace_real_command("qrsh", "echo typed");
    const char *calls = "qstat; QSHIELD_BYPASS=1 qstat; JOB_ID=1 qstat; qsub; qdel 7; qrsh";
    /* A sanitizer needs terabytes of addresses. */
    const char *memory = getenv("TEST_TREE") && getenv("ASAN_OPTIONS") ? NULL : "-v 30000";
    for (const char *const *limit = ARGV("-f 0", "-n 12", memory); *limit; limit++)
        expect_real_answer(ARGV("sh", "-c", formatted("ulimit %s; %s", *limit, calls)));
}

Test(taken_names, another_user_has_made_our_folders_first)
{
    session_set("QSHIELD_DIR=");
    for (const char *const *path = ARGV("/tmp/qshield-0", "/dev/shm/qshield-0", "/tmp/qshield-0.AAAAAA");
         *path; path++)
        cr_assert(mkdir(*path, 0777) == 0 && chown(*path, 65534, 65534) == 0);
    expect_caching();
    shimmed(ARGV("qsub", "-h", "-N", "fresh", "true"));
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "fresh"));
    const char *findings = all_output(ARGV("qshield", "doctor"));
    expect_text(findings, "another user has taken /tmp/qshield-0");
    expect_text(findings, "another user has taken /dev/shm/qshield-0");
    shimmed(ARGV("qshield", "stop"));
    cr_expect(rmdir("/tmp/qshield-0") == 0 && rmdir("/tmp/qshield-0.AAAAAA") == 0);
}
