#include "proxy/cache/run/queue.h"

#include "common/memory.h"

#include <poll.h>
#include <string.h>

/* Commands that hang hold their places, so there are enough for a burst to hang. */
static const size_t PLACES[LANES] = {
    [LANE_STORE] = 4, [LANE_FILES] = 8, [LANE_PROBE] = 4, [LANE_READER] = MOST_READERS, [LANE_SERVER] = 32};

/* A passed reader may only be waiting for its pager. */
#define LONGEST_READER_HOLD (30 * SECOND)
#define LOOK_AT_READERS_EVERY (20 * MILLISECOND)
enum { CLOSING_STEP_MILLISECONDS = 100, CLOSING_STEPS_FOR_FILES = 20 };

static void perform(ListLink *work)
{
    Task *task = OWNER_OF(work, Task, in_pool);
    const QueueHooks *hooks = &task->queue->hooks;
    if (task->kind->uses_store)
        hooks->connect(hooks->context, task);
    task->kind->work(task);
}

void queue_perform(Task *task)
{
    perform(&task->in_pool);
    pool_hand_back(&task->queue->pool, &task->in_pool);
}

void queue_open(Queue *queue, Tools tools, QueueHooks hooks)
{
    *queue = (Queue){.tools = tools, .hooks = hooks};
    pool_open(&queue->pool, perform);
}

void queue_look_at_budget(Queue *queue)
{
    memset(queue->token_due, 0, sizeof queue->token_due);
}

Task *queue_add(Queue *queue, const TaskKind *kind, Lane lane, Entry *entry, const Requester *requester)
{
    Task *task = allocate(kind->size);
    task->kind = kind;
    task->tools = &queue->tools;
    task->entry = entry;
    task->lane = lane;
    task->queued = clock_now();
    task->verdict = VERDICT_FAILED;
    task->queue = queue;
    if (requester) {
        task->requester = *requester;
        request_hold(requester->request);
    }
    if (entry)
        entry->task = task;
    queue->has_newcomer = true;
    if (lane == LANE_SERVER) {
        turns_join(&queue->turns, task);
        queue->waiting_to_pay++;
        queue_look_at_budget(queue);
    } else {
        list_append(&queue->unpaid[lane], &task->in_queue);
    }
    return task;
}

static void leave_queue(Task *task)
{
    task->queue->waiting_to_pay -= task->lane == LANE_SERVER && !task->began;
    list_leave(&task->in_queue);
}

static void detach(Task *task)
{
    leave_queue(task);
    if (task->entry)
        task->entry->task = NULL;
}

void queue_cancel(Task *task)
{
    task->cancelled = true;
    if (task->began)
        return;
    queue_look_at_budget(task->queue);
    detach(task);
    task_release(task);
}

void queue_cancel_running(Queue *queue)
{
    for (ListLink *link = queue->running.first; link; link = link->next)
        queue_cancel(OWNER_OF(link, Task, in_queue));
}

void queue_promote(Task *task, const Requester *requester)
{
    Requester *present = &task->requester;
    bool is_keener = requester->spending < present->spending || requester->is_urgent > present->is_urgent;
    if (task->began || task->lane != LANE_SERVER || !is_keener || requester->spending > present->spending)
        return;
    present->spending = requester->spending;
    present->is_urgent = requester->is_urgent;
    present->program = requester->program;
    turns_join(&task->queue->turns, task);
    queue_look_at_budget(task->queue);
}

Moment queue_expected_start(const Task *task, Moment now)
{
    if (task->began || task->lane != LANE_SERVER)
        return now;
    const Queue *queue = task->queue;
    const Requester *requester = &task->requester;
    Duration delay = budget_delay(queue->tools.budget, &requester->settings, requester->spending,
                                  (double)turns_until(&queue->turns, task));
    return later_of(now + delay, queue->shared_due[requester->spending]);
}

static void conclude(Task *task)
{
    Queue *queue = task->queue;
    Entry *entry = task->entry;
    queue->running_in[task->lane]--;
    queue->running_on_store -= task->kind->uses_store;
    detach(task);
    queue->hooks.after_work(queue->hooks.context, task);
    if (entry && task->requester.request && !task->cancelled && task->health != STORE_DAMAGED)
        entry_conclude(entry, task->verdict, task->began, task->requester.settings.interval, clock_now());
    if (task->kind->finish)
        task->kind->finish(task);
    if (entry) {
        wait_list_wake(&entry->waiting);
        entry->leftover = (Leftover){0};
    }
    task_release(task);
}

bool queue_collect(Queue *queue)
{
    bool has_any = false;
    for (ListLink *work; queue->running.count && (work = pool_take_done(&queue->pool)); has_any = true)
        conclude(OWNER_OF(work, Task, in_pool));
    return has_any;
}

static void launch(Task *task)
{
    Queue *queue = task->queue;
    leave_queue(task);
    list_append(&queue->running, &task->in_queue);
    queue->running_in[task->lane]++;
    queue->running_on_store += task->kind->uses_store;
    queue->hooks.before_stamp(queue->hooks.context, task);
    task->began = clock_now();
    task->is_prepaid = true;
    if (task->kind->prepare)
        task->kind->prepare(task);
    if (!task->kind->work)
        conclude(task);
    else if (queue->hooks.start_work)
        queue->hooks.start_work(task);
    else
        pool_submit(&queue->pool, &task->in_pool);
}

bool queue_drop_if_unwanted(Task *task)
{
    const Entry *entry = task->entry;
    bool is_wanted = !entry || task->lane < LANE_READER || entry->waiting.waiters.count ||
                     entry->wanted_until > clock_now();
    if (!is_wanted)
        queue_cancel(task);
    return !is_wanted;
}

void queue_hold_reader_place(Queue *queue, pid_t pid)
{
    for (size_t i = 0; i < MOST_READERS; i++) {
        if (!queue->passed_readers[i].pid) {
            queue->passed_readers[i].pid = pid;
            queue->passed_readers[i].until = clock_now() + LONGEST_READER_HOLD;
            return;
        }
    }
}

static size_t count_passed_readers(Queue *queue)
{
    size_t count = 0;
    for (size_t i = 0; i < MOST_READERS; i++) {
        pid_t pid = queue->passed_readers[i].pid;
        char state = pid && clock_now() < queue->passed_readers[i].until ? process_state(pid) : '\0';
        if (!state || state == 'Z')
            queue->passed_readers[i].pid = 0;
        count += queue->passed_readers[i].pid != 0;
    }
    return count;
}

static Moment advance_unpaid(Queue *queue, Lane lane)
{
    while (queue->unpaid[lane].first) {
        Task *task = OWNER_OF(queue->unpaid[lane].first, Task, in_queue);
        if (queue_drop_if_unwanted(task))
            continue;
        size_t passed = lane == LANE_READER ? count_passed_readers(queue) : 0;
        if (queue->running_in[lane] + passed >= PLACES[lane])
            return passed ? clock_now() + LOOK_AT_READERS_EVERY : MOMENT_NEVER_DUE;
        launch(task);
    }
    return MOMENT_NEVER_DUE;
}

typedef struct {
    Task task;
    Duration delay;
} SharedToken;

static void ask_for_shared_token(Task *task)
{
    const Requester *requester = &task->requester;
    ((SharedToken *)task)->delay =
        budget_take_shared(task->tools->budget, &requester->settings, requester->spending, task->tools->user);
}

static void take_shared_token(Task *task)
{
    Queue *queue = task->queue;
    Duration delay = ((SharedToken *)task)->delay;
    queue->is_asking_shared = false;
    queue->has_shared = !delay;
    queue->shared_due[task->requester.spending] = delay ? clock_now() + delay : 0;
}

/* The shared budget is asked on a thread, for one token at a time, so that the turns hold. */
static Duration await_shared_token(Queue *queue, const Requester *requester)
{
    static const TaskKind KIND = {
        .size = sizeof(SharedToken), .work = ask_for_shared_token, .finish = take_shared_token};
    Duration delay = later_of(budget_delay(queue->tools.budget, &requester->settings, requester->spending, 1),
                              queue->shared_due[requester->spending] - clock_now());
    if (delay > 0)
        return delay;
    launch(queue_add(queue, &KIND, LANE_PROBE, NULL, requester));
    queue->is_asking_shared = true;
    return 0;
}

/* Starts the task, or asks for its shared token, or notes when to try again. */
static void try_to_pay(Queue *queue, Task *task)
{
    Requester *requester = &task->requester;
    queue->hooks.resolve(queue->hooks.context, requester);
    bool needs_shared = requester->settings.shared_budget[0] && !queue->has_shared;
    Duration delay = needs_shared
                         ? await_shared_token(queue, requester)
                         : budget_take(queue->tools.budget, &requester->settings, requester->spending);
    if (delay) {
        queue->token_due[requester->spending] = clock_now() + earlier_of(delay, BUDGET_LONGEST_PAUSE);
    } else if (!needs_shared) {
        queue->has_shared = false;
        turns_pass_on(&queue->turns, task);
        launch(task);
    }
}

static Moment advance_paying(Queue *queue)
{
    unsigned blocked = 0;
    Moment due = MOMENT_NEVER_DUE;
    for (Task *task; (task = turns_next(&queue->turns, blocked));) {
        Spending spending = task->requester.spending;
        if (queue_drop_if_unwanted(task))
            continue;
        if (queue->running_in[LANE_SERVER] >= PLACES[LANE_SERVER] || queue->is_asking_shared)
            break;
        if (queue->token_due[spending] <= clock_now()) {
            try_to_pay(queue, task);
            continue;
        }
        blocked |= 1U << spending;
        due = earlier_of(due, queue->token_due[spending]);
    }
    return due;
}

Moment queue_advance(Queue *queue)
{
    Moment due = MOMENT_NEVER_DUE;
    do {
        queue->has_newcomer = false;
        due = advance_paying(queue);
        for (Lane lane = 0; lane < LANE_SERVER; lane++)
            due = earlier_of(due, advance_unpaid(queue, lane));
    } while (queue->has_newcomer);
    return due;
}

static void drop_waiting(Queue *queue)
{
    for (Lane lane = 0; lane < LANE_SERVER; lane++)
        while (queue->unpaid[lane].first)
            queue_cancel(OWNER_OF(queue->unpaid[lane].first, Task, in_queue));
    for (Task *task; (task = turns_next(&queue->turns, 0));)
        queue_cancel(task);
}

bool queue_close(Queue *queue)
{
    for (int steps = 0; queue->running.count;) {
        queue_cancel_running(queue);
        poll(&(struct pollfd){.fd = queue->pool.wake_fd, .events = POLLIN}, 1, CLOSING_STEP_MILLISECONDS);
        queue_collect(queue);
        size_t in_files = queue->running_in[LANE_FILES] + queue->running_in[LANE_READER];
        if (in_files && in_files == queue->running.count && ++steps > CLOSING_STEPS_FOR_FILES)
            return false;
    }
    drop_waiting(queue);
    pool_close(&queue->pool);
    return true;
}
