/* Every status call that a known workflow tool makes (tests/recordings/calls.tsv) is served from the cache.
 */
#include "tests/support/expect.h"
#include "tests/support/replay.h"
#include "tests/support/tool_calls.h"

#include <string.h>

typedef struct {
    const Dialect *dialect;
    Buffer version;
} Product;

static void check_row(ToolCall call, void *context)
{
    const Product *product = context;
    Words argv = pattern_with_numbers(call.pattern, (const uint64_t[]){12, 13}, 2);
    char *line = words_joined(&argv);
    Classified classified =
        classify_argv(product->dialect, buffer_text(&product->version), words_list(&argv), ARGV("LC_ALL=C"));
    CallKind got = classified.call.kind;
    cr_expect(got == CALL_SLICED || got == CALL_WHOLE, "not cached: %s", line);
    /* bacct ends with totals over the jobs named, which no slice can give. */
    if (call.per_job && strcmp(argv.items[0], "bacct") != 0)
        cr_expect_eq(got, CALL_SLICED, "not sliced: %s", line);
    classified_release(&classified);
    free(line);
    words_release(&argv);
}

static void check_rows(const char *name, Output probe)
{
    Product product = {.dialect = dialect_named(name)};
    cr_assert(product.dialect->recognise(probe.out, probe.err, probe.status, &product.version));
    cr_expect_gt(each_tool_call(name, check_row, &product), 10);
    buffer_release(&product.version);
}

Test(calls, grid_engine)
{
    check_rows("sge", output_of("SGE 8.1.9\nusage: qstat [options]\n", "", 0));
}

Test(calls, pbs)
{
    check_rows("pbs", output_of("pbs_version = 23.06.06\n", "", 0));
}

Test(calls, torque)
{
    check_rows("torque", output_of("", "Version: 6.1.3\nCommit: 0\n", 0));
}

Test(calls, lsf)
{
    check_rows("lsf", output_of("", "IBM Spectrum LSF 10.1.0.0 build 403338, May 27 2016\n", 0));
}

Test(calls, slurm)
{
    check_rows("slurm", output_of("slurm-wlm 22.05.8\n", "", 0));
}
