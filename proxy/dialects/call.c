#include "proxy/dialects/call.h"

#include "common/memory.h"

#include <stdlib.h>

void call_add_operand(Call *call, JobKey key, JobKey job, Bytes typed)
{
    call->operands =
        make_room(call->operands, call->operand_count, &call->operand_capacity, sizeof *call->operands);
    call->operands[call->operand_count++] = (Operand){key, job, typed};
}

void call_release(Call *call)
{
    free(call->operands);
    words_release(&call->view);
    *call = (Call){0};
}

void command_release(Command *command)
{
    words_release(&command->args);
    words_release(&command->environment);
    *command = (Command){0};
}
