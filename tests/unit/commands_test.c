/* The rows of commands.def, as shims and dialects read them. */
#include "common/commands.h"
#include "proxy/dialects/dialect.h"
#include "shims/iterate.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>

static Words words_of(const char *line)
{
    Words words = {0};
    for (Bytes word, rest = bytes_of(line); bytes_take_word(&rest, &word);)
        words_add_bytes(&words, word);
    return words;
}

static void expect_kind(CallKind kind, const char *const *lines)
{
    for (; *lines; lines++) {
        Words argv = words_of(*lines);
        const ShimmedCommand *command = shimmed_command(NULL, argv.items[0]);
        cr_assert(command, "%s", *lines);
        Invocation invocation = {
            command->name, words_list(&argv) + 1, argv.count - 1, ARGV("A=b"), "u", "/", ""};
        Call call = {0};
        dialect_classify(dialect_named(command->dialect), &invocation, &call);
        cr_expect_eq(call.kind, kind, "%s", *lines);
        call_release(&call);
        words_release(&argv);
    }
}

Test(commands, forms_that_only_read_are_cached)
{
    expect_kind(CALL_WHOLE,
                ARGV("sprio -l", "sshare -U", "sstat -j 12.batch", "sacctmgr -nP show assoc user=a",
                     "sacctmgr --json LIST qos", "sreport -t hours cluster utilization", "pbsnodes -av",
                     "pbsnodes -a -F json", "pbsnodes -l offline", "pbsnodes node1", "pbs_rstat -f",
                     "qconf -sq all.q", "qconf -sconf", "qquota", "lsload -w", "lshosts", "busers all",
                     "bstatus -i 1 12"));
}

Test(commands, any_other_form_is_a_change)
{
    expect_kind(CALL_CHANGE,
                ARGV("sacctmgr", "sacctmgr -i add user list", "sacctmgr shutdown", "sacctmgr load show",
                     "sacctmgr dump cluster", "sreport", "sreport -t hours", "pbsnodes -o node1",
                     "pbsnodes -vr node1", "pbsnodes -C -a node1", "pbsnodes -F", "qconf -mq all.q",
                     "qconf -sql -dq all.q", "qconf -tsm", "bstatus -d text 12", "qrdel 3", "pbs_rdel R3"));
}

Test(commands, only_what_is_help_to_every_scheduler_of_that_command)
{
    cr_expect(only_asks_for_help("sbatch", ARGV("-V")) && only_asks_for_help("bsub", ARGV("-h")));
    cr_expect(only_asks_for_help("qstat", ARGV("--help")) && only_asks_for_help("qacct", ARGV("-help")));
    cr_expect_not(only_asks_for_help("qsub", ARGV("-V")) || only_asks_for_help("qsub", ARGV("-help")));
    cr_expect_not(only_asks_for_help("squeue", ARGV("-h")) ||
                  only_asks_for_help("srun", ARGV("tool", "--help")));
}

Test(commands, every_spelling_of_iterate)
{
    const char *const *lines =
        ARGV("-i 5", "-i5", "--me -hli 5", "--iterate=5", "--iterate 5", "--iter 5", "-i1 -i5");
    for (; *lines; lines++) {
        Words args = words_of(*lines);
        cr_expect_eq(iteration_period("squeue", words_list(&args)), 5 * SECOND, "%s", *lines);
        words_release(&args);
    }
    cr_expect_eq(iteration_period("sinfo", ARGV("-Ni", "2")), 2 * SECOND);
    cr_expect_eq(iteration_period("squeue", ARGV("-o%i5", "-ui5", "-i")), 0);
    cr_expect_eq(iteration_period("sacct", ARGV("-i", "5")), 0);
}
