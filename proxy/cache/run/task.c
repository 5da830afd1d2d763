#include "proxy/cache/run/task.h"

#include "common/log.h"

#include <fcntl.h>
#include <stdlib.h>

const char *requester_program(const Requester *requester)
{
    return requester->program.text[0] ? requester->program.text : NULL;
}

void task_release(Task *task)
{
    if (task->kind->release)
        task->kind->release(task);
    if (task->pinned)
        task->pinned->pins--;
    request_release(task->requester.request);
    buffer_release(&task->latest.line);
    buffer_release(&task->latest.errors);
    free(task);
}

Lane lane_for(const Request *request)
{
    return request->call.reads_files ? LANE_READER : LANE_SERVER;
}

void task_begin_writing(Task *task)
{
    task->storing_since = clock_now();
    store_begin_writing(task->store);
}

bool task_end_transaction(Task *task)
{
    StoreHealth health = store_end(task->store);
    if (task->storing_since)
        task->in_storing += clock_now() - task->storing_since;
    task->storing_since = 0;
    if (health > task->health) {
        log_line("cannot use the store %s/" RUNTIME_STORE ": %s", task->tools->runtime->path,
                 store_problem(task->store));
        task->health = health;
    }
    return health == STORE_OK;
}

int task_scratch_file(const Task *task)
{
    return openat(task->tools->runtime->fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

void task_describe_failure(const Task *task, Buffer *text)
{
    enum { LONGEST_QUOTE = 300 };
    Bytes errors = buffer_bytes(&task->latest.errors);
    Bytes first_line = {0};
    bytes_take_line(&errors, &first_line);
    buffer_printf(text, "`%s`: exit status %d: ", buffer_text(&task->latest.line), task->latest.status);
    add_printable(text, bytes_head(bytes_trim(first_line), LONGEST_QUOTE));
}
