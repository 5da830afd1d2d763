/* Every status call that a known workflow tool makes (tests/recordings/calls.tsv) is served from the cache.
 */
#include "proxy/base/files.h"
#include "proxy/base/limits.h"
#include "tests/support/expect.h"
#include "tests/support/pattern.h"
#include "tests/support/replay.h"

#include <jansson.h>
#include <string.h>

static void check_row(const Dialect *dialect, const char *version, Bytes patterns, Bytes kind)
{
    json_t *array = json_loadb(patterns.data, patterns.size, 0, NULL);
    cr_assert(json_array_size(array), "not an argv: %.*s", BYTES_ARG(patterns));
    Words pattern = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        words_add(&pattern, json_string_value(json_array_get(array, i)));
    Words argv = pattern_with_numbers(words_list(&pattern), (const uint64_t[]){12, 13}, 2);
    Classified classified = classify_argv(dialect, version, words_list(&argv), ARGV("LC_ALL=C"));
    CallKind got = classified.call.kind;
    cr_expect(got == CALL_SLICED || got == CALL_WHOLE, "not cached: %.*s", BYTES_ARG(patterns));
    /* bacct ends with totals over the jobs named, which no slice can give. */
    if (bytes_is(kind, "per-job") && strcmp(argv.items[0], "bacct") != 0)
        cr_expect_eq(got, CALL_SLICED, "not sliced: %.*s", BYTES_ARG(patterns));
    classified_release(&classified);
    words_release(&argv);
    words_release(&pattern);
    json_decref(array);
}

static void check_rows(const char *name, Output probe)
{
    const Dialect *dialect = dialect_named(name);
    if (!dialect)
        cr_skip_test("no dialect named %s", name);
    Buffer version = {0};
    cr_assert(dialect->recognise(probe.out, probe.err, probe.status, &version));
    Buffer table = {0};
    cr_assert(read_file("tests/recordings/calls.tsv", MIB, &table));
    size_t checked = 0;
    Bytes row;
    for (Bytes rest = buffer_bytes(&table); bytes_take_field(&rest, '\n', &row);) {
        enum { CLIENT, SCHEDULER, PATTERNS, KIND, COLUMNS };
        Bytes fields[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            cr_assert(bytes_take_field(&row, '\t', &fields[i]));
        if (!bytes_is(fields[SCHEDULER], name))
            continue;
        check_row(dialect, buffer_text(&version), fields[PATTERNS], fields[KIND]);
        checked++;
    }
    cr_expect_gt(checked, 10);
    buffer_release(&table);
    buffer_release(&version);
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
