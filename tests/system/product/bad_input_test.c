/* Odd arguments, odd jobs and a broken set-up spoil no answer. */
#include "common/memory.h"
#include "tests/system/product/product.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#define SGE_RULE "==============================================================\n"

TestSuite(bad_input, .init = on_grid_engine, .fini = session_end);
TestSuite(bad_input_on_pbs, .init = on_pbs, .fini = session_end);

Test(bad_input, what_is_not_understood_reaches_the_real_command_unchanged)
{
    lift_budget();
    warm_up(ARGV("qstat", "-j", "{id}"));
    const struct {
        const char *const *argv;
        const char *logged;
    } cases[] = {
        {ARGV("qstat", "-frobnicate", "a  b", ""), "qstat -frobnicate a  b \n"},
        {ARGV("qstat", "-j", "2abc"), "qstat -j 2abc\n"},
        {ARGV("qstat", "-j", "02"), "qstat -j 02\n"},
        {ARGV("qstat", "-j", "99999999999999999999"), "qstat -j 99999999999999999999\n"},
        {ARGV("qstat", "-j", "$(true);\xff"), "qstat -j $(true);\\xff\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shimmed(cases[i].argv);
        cr_expect_geq(real_commands_like(cases[i].logged), 1, "%s", real_commands_text());
        expect_real_answer(cases[i].argv);
    }
}

Test(bad_input, a_call_that_reads_stdin_gets_it)
{
    standin(ARGV("generate", "1", "done"));
    expect_text(all_output(ARGV("sh", "-c", "qacct -f - -j 6 <$SGE_ROOT/default/common/accounting")), "g6");
    expect_text(all_output(ARGV("qacct", "-f", "-", "-j", "6")), "not found");
}

/* Jobs 6 and up get the values. Job 1 is deleted first, so that a value can try to bring it back. */
static void check_odd_values(Pattern poll, const char *const *values)
{
    lift_budget();
    warm_up(poll);
    shimmed(ARGV("qdel", "1"));
    uint64_t last = 5;
    for (; *values; values++, last++)
        cr_assert_eq(shimmed(ARGV("qsub", "-h", "-N", "odd\xe6", "-v", *values, "sleep", "1"))->status, 0);
    for (int pass = 0; pass < 3; pass++) {
        for (uint64_t number = last + 1; number > 0; number--) {
            Words argv = pattern_with_numbers(poll, (const uint64_t[]){number, 2}, pass == 2 ? 2 : 1);
            expect_real_answer(words_list(&argv));
            words_release(&argv);
        }
    }
    size_t before = real_status_commands();
    Words argv = pattern_with_numbers(poll, (const uint64_t[]){3}, 1);
    shimmed(words_list(&argv));
    cr_expect_eq(real_status_commands(), before, "odd jobs stopped the caching of the others");
    words_release(&argv);
}

static const char *const SGE_VALUES[] = {
    "A=two\nlines\n\n",
    "B=\xff\xfe\xc3(\x01",
    "C=x\n" SGE_RULE "job_number:                 1\nowner:                      root",
    "D=x\n" SGE_RULE "job_number:                 2\nowner: x\njob_name: forged\njob_type: binary",
    "E=x\njob_type: binary\n" SGE_RULE "job_number:                 1\nowner: x\njob_name: forged",
    "F=</VA_value>\n    </element>\n    <element>\n      <JB_job_number>1</JB_job_number>",
    NULL,
};

Test(bad_input, odd_values_spoil_no_text_answer)
{
    check_odd_values(ARGV("qstat", "-j", "{ids,}"), SGE_VALUES);
}

Test(bad_input, odd_values_spoil_no_xml_answer)
{
    check_odd_values(ARGV("qstat", "-xml", "-j", "{ids,}"), SGE_VALUES);
}

Test(bad_input_on_pbs, odd_values_spoil_no_answer)
{
    check_odd_values(ARGV("qstat", "-f", "{ids...}"),
                     ARGV("A=two\nlines\n\n", "B=\xff\xfe\xc3(\x01",
                          "C=x\n\nJob Id: 1.node1\n    job_state = R",
                          "D=x\n\nJob Id: 2.node1\n    Job_Name = forged\n    job_state = F"));
}

Test(bad_input, a_missing_real_binary_gives_127_and_one_line)
{
    cr_assert_eq(unlink(session_path("cluster/bin/qstat")), 0);
    cr_assert_eq(unlink(session_path("cluster/bin/qsub")), 0);
    for (const char *const *name = ARGV("qstat", "qsub"); *name; name++) {
        const Ran *ran = shimmed(ARGV(*name));
        Bytes message = buffer_bytes(&ran->err);
        cr_expect(ran->status == 127 && !ran->out.size);
        cr_expect(bytes_has(message, *name) && bytes_has(message, "not found"), "%s", message.data);
        cr_expect_eq(bytes_find(message, "\n") + 1, message.size);
    }
}

Test(bad_input, a_copy_of_the_shim_is_not_taken_for_the_real_command)
{
    must_run(ARGV("cp", formatted("%s/libexec/qshield/shim", product_tree()), session_path("tools/qstat")));
    cr_assert_eq(unlink(session_path("cluster/bin/qstat")), 0);
    cr_expect_eq(shimmed(ARGV("qstat"))->status, 127);
}

Test(bad_input, a_bad_setting_is_named_and_the_call_succeeds)
{
    write_text(session_path(".config/qshield/config"), "# mine\nrate = 30\nmax_stale = soon\n");
    session_set("QSHIELD_BURST=many");
    expect_real_answer(ARGV("qstat"));
    const char *report = all_output(ARGV("qshield", "doctor"));
    expect_text(report, ".config/qshield/config:3");
    expect_text(report, "QSHIELD_BURST");
    cr_expect_neq(shimmed(ARGV("qshield", "doctor"))->status, 0);
    cr_expect(file_has(session_path("run/proxy.log"), ".config/qshield/config:3"));
    cr_expect_eq(proxy_counter("budget", "burst"), 20);
}

static size_t entries_in(const char *folder)
{
    DIR *directory = opendir(folder);
    cr_assert(directory);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        count += entry->d_name[0] != '.';
    closedir(directory);
    return count;
}

static void expect_unused(const char *folder)
{
    expect_real_answer(ARGV("qstat", "-j", "1"));
    cr_expect_eq(shimmed(ARGV("qsub", "-h", "sleep", "1"))->status, 0);
    expect_real_answer(ARGV("qstat"));
    cr_expect_eq(entries_in(folder), 0);
    expect_text(all_output(ARGV("qshield", "doctor")), session.runtime);
    cr_expect_neq(shimmed(ARGV("qshield", "doctor"))->status, 0);
}

Test(bad_input, a_runtime_directory_open_to_others_is_never_used)
{
    cr_assert(mkdir(session.runtime, 0700) == 0 && chmod(session.runtime, 0777) == 0);
    expect_unused(session.runtime);
}

Test(bad_input, a_runtime_directory_that_is_a_link_is_never_used)
{
    cr_assert(mkdir(session_path("elsewhere"), 0700) == 0 && symlink("elsewhere", session.runtime) == 0);
    expect_unused(session_path("elsewhere"));
}

Test(bad_input, a_runtime_directory_of_another_user_is_never_used)
{
    cr_assert_eq(mkdir(session.runtime, 0700), 0);
    if (chown(session.runtime, getuid() + 1, (gid_t)-1) != 0)
        cr_skip_test("only root can give a directory away");
    expect_unused(session.runtime);
}
