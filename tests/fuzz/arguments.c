/* Every dialect's reading of arguments: classifier, bulk command, change commands and ids. */
#include "common/commands.h"
#include "common/limits.h"
#include "tests/fuzz/sample.h"

#include <string.h>

static void check_operands(const Call *call)
{
    for (size_t i = 0; i < call->operand_count; i++) {
        const Operand *operand = &call->operands[i];
        touch(operand->typed);
        if (call->kind != CALL_SLICED)
            continue;
        require(operand->key >= 0 && operand->job >= 0, "a sliced call's operands have keys");
        require(job_family(operand->key) == job_family(operand->job), "an operand is about one job");
    }
}

static void check_bulk_command(const Sample *sample)
{
    const Classified *classified = &sample->classified;
    JobKeys keys = operand_keys(classified);
    require(keys.count > 0, "a sliced call names a job");
    Words argv = bulk_argv(classified, sample->variant, &keys);
    for (size_t i = 0; i < argv.count; i++)
        require(strlen(argv.items[i]) < 128 * KIB, "the kernel takes each argument of the bulk command");
    words_release(&argv);
    keys_release(&keys);
}

static void check_own_commands(const Sample *sample)
{
    const Dialect *dialect = sample->classified.dialect;
    Invocation invocation = sample->classified.invocation;
    invocation.args += invocation.arg_count;
    invocation.arg_count = 0;
    Command list = {0};
    dialect->job_list_command(&invocation, sample->variant, &list);
    command_release(&list);
    JobKeys keys = operand_keys(&sample->classified);
    if (dialect->outcome_command && keys.count && keys.items[0] >= 0) {
        Command outcomes = {0};
        size_t taken = dialect->outcome_command(&invocation, NULL, 0, keys.items, keys.count, &outcomes);
        require(taken > 0 && taken <= keys.count, "the outcome command takes some of its keys");
        command_release(&outcomes);
    }
    keys_release(&keys);
    Words paths = {0};
    if (dialect->output_files)
        dialect->output_files(&sample->classified.invocation, &paths);
    if (dialect->accounting_file)
        dialect->accounting_file->paths(&sample->classified.invocation, &paths);
    words_release(&paths);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Sample sample;
    if (!sample_read((Bytes){(const char *)data, size}, &sample))
        return 0;
    const Dialect *dialect = sample.classified.dialect;
    const Invocation *invocation = &sample.classified.invocation;
    check_operands(&sample.classified.call);
    if (sample.classified.call.kind == CALL_SLICED)
        check_bulk_command(&sample);
    check_own_commands(&sample);
    const ShimmedCommand *command = shimmed_command(dialect->name, invocation->command);
    if (command->role == ROLE_MIXED)
        may_be_status_call(command, invocation->args);
    JobKeys changed = {0};
    if (command->role == ROLE_CHANGE || command->role == ROLE_MIXED)
        dialect->changed_jobs(invocation, &changed);
    keys_release(&changed);
    for (size_t i = 0; i < invocation->arg_count; i++)
        require(dialect->parse_id(bytes_of(invocation->args[i])) >= JOB_NONE, "an id is a key or none");
    sample_release(&sample);
    return 0;
}
