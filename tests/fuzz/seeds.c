/*
 * Fills the corpus in $FUZZ_CORPUS. This file is linked with the dialects' unit tests, and the linker's
 * --wrap shows it all that they feed to a dialect: recordings, bulk outputs and other vendors' layouts.
 */
#include "common/commands.h"
#include "common/marks.h"
#include "common/version.h"
#include "common/wire.h"
#include "tests/fuzz/sample.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <unistd.h>

#define WRAPPED(name) extern __typeof__(name) __real_##name, __wrap_##name

WRAPPED(classified_release);
WRAPPED(judge_output);
WRAPPED(cut_output);
WRAPPED(collect_job_list);
WRAPPED(collect_watch);
WRAPPED(collect_outcomes);
WRAPPED(collect_details);
WRAPPED(collect_counts);

static const char *corpus(void)
{
    const char *folder = getenv("FUZZ_CORPUS");
    require(folder, "FUZZ_CORPUS is set");
    return folder;
}

void __wrap_classified_release(Classified *classified)
{
    if (classified->dialect)
        sample_save(corpus(), classified, 0, (Output){0});
    __real_classified_release(classified);
}

Judged __wrap_judge_output(const Classified *classified, Output output)
{
    sample_save(corpus(), classified, 0, output);
    return __real_judge_output(classified, output);
}

Cut __wrap_cut_output(const Classified *classified, unsigned variant, const JobKeys *keys, Output output)
{
    sample_save(corpus(), classified, variant, output);
    return __real_cut_output(classified, variant, keys, output);
}

Collected __wrap_collect_job_list(const Classified *classified, unsigned variant, Output output)
{
    sample_save(corpus(), classified, variant, output);
    return __real_collect_job_list(classified, variant, output);
}

Collected __wrap_collect_outcomes(const Classified *classified, Output output)
{
    sample_save(corpus(), classified, 0, output);
    return __real_collect_outcomes(classified, output);
}

Collected __wrap_collect_watch(const Classified *classified, unsigned variant, Output output)
{
    sample_save(corpus(), classified, variant, output);
    return __real_collect_watch(classified, variant, output);
}

Collected __wrap_collect_details(const Classified *classified, Output output)
{
    sample_save(corpus(), classified, 0, output);
    return __real_collect_details(classified, output);
}

Verdict __wrap_collect_counts(const Classified *classified, Output output, JobCounts *counts)
{
    sample_save(corpus(), classified, 0, output);
    return __real_collect_counts(classified, output, counts);
}

Test(seeds, every_command_with_submit_and_accounting_lines)
{
    const char *lines = "12\n13.server\nYour job 14 (\"a\") has been submitted\nSubmitted batch job 15\n"
                        "Job <16> is submitted to queue <q>.\n"
                        "q:host:group:user1:name:17:sge:0:1700000000:1700000001:1700000002:0:0\n"
                        "{\"job_number\":18,\"end_time\":1700000002000000}\n";
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; command->name; command++) {
        Classified call =
            classify_argv(dialect_named(command->dialect), "", ARGV(command->name, "12", "13.1"), NULL);
        sample_save(corpus(), &call, 0, output_of(lines, "", 0));
        classified_release(&call);
    }
}

Test(seeds, wire)
{
    Buffer request = {0};
    wire_encode_request(&(WireRequest){.version = QSHIELD_VERSION,
                                       .command = "qstat",
                                       .real_path = "/usr/bin/qstat",
                                       .args = ARGV("-j", "12"),
                                       .arg_count = 2,
                                       .environment = ARGV("HOME=/home/user1", "LANG=C")},
                        &request);
    seed_save(corpus(), "wire", buffer_bytes(&request));
    Buffer reply = {0};
    wire_encode_reply(&(Reply){.action = ACTION_PRINT, .out = bytes_of("out\n"), .err = bytes_of("err\n")},
                      &reply);
    seed_save(corpus(), "wire", buffer_bytes(&reply));
    int fd = seed_create(corpus(), "wire", bytes_of("mark"));
    cr_assert(fd < 0 || mark_write(fd, &(Mark){.command = bytes_of("qsub"), .payload = bytes_of("12\n")}));
    close(fd);
    buffer_release(&request);
    buffer_release(&reply);
}
