#include "proxy/cache/run/turns.h"

#include "common/memory.h"

#include <stdlib.h>

/* The tasks of one program. An empty one is dropped when it is next met. */
typedef struct {
    ListLink link;
    uint64_t id;
    List tasks;
} Line;

static uint64_t line_id(const Task *task)
{
    const Requester *requester = &task->requester;
    uint64_t kind = number_hash(requester->spending, requester->is_urgent);
    if (task->kind->is_shared || requester->spending != SPEND_NEED)
        return kind;
    /* Two tools may both be called python. */
    const Request *request = requester->request;
    uint64_t call = bytes_hash(bytes_of(request->command->name), kind + request->call.kind);
    return bytes_hash(bytes_of(requester->program.text), call);
}

static void move_to_front(List *list, const ListLink *link)
{
    while (list->first != link)
        list_append(list, list->first);
}

void turns_join(Turns *turns, Task *task)
{
    uint64_t id = line_id(task);
    ListLink *link = turns->lines.first;
    while (link && OWNER_OF(link, Line, link)->id != id)
        link = link->next;
    Line *line = link ? OWNER_OF(link, Line, link) : allocate(sizeof *line);
    line->id = id;
    if (!line->tasks.count) {
        list_append(&turns->lines, &line->link);
        if (task->requester.is_urgent && !turns->was_urgent)
            move_to_front(&turns->lines, &line->link);
    }
    list_append(&line->tasks, &task->in_queue);
}

Task *turns_next(Turns *turns, unsigned blocked)
{
    for (ListLink *link = turns->lines.first; link;) {
        Line *line = OWNER_OF(link, Line, link);
        link = link->next;
        Task *task = line->tasks.first ? OWNER_OF(line->tasks.first, Task, in_queue) : NULL;
        if (task && !(blocked >> task->requester.spending & 1))
            return task;
        if (!task) {
            list_leave(&line->link);
            free(line);
        }
    }
    return NULL;
}

void turns_pass_on(Turns *turns, const Task *task)
{
    turns->was_urgent = task->requester.is_urgent;
    list_append(&turns->lines, &OWNER_OF(task->in_queue.list, Line, tasks)->link);
}

/* At most: it counts the task as the last of its line. */
size_t turns_until(const Turns *turns, const Task *task)
{
    size_t rounds = task->in_queue.list->first == &task->in_queue ? 1 : task->in_queue.list->count;
    size_t tokens = 0;
    for (const ListLink *link = turns->lines.first; link; link = link->next) {
        size_t count = OWNER_OF(link, Line, link)->tasks.count;
        tokens += count < rounds ? count : rounds;
    }
    return tokens;
}
