/* The arguments of qstat, qacct and qhost. Each option is a word of its own: there are no clusters. */
#include "proxy/dialects/sge/sge.h"

#include <string.h>

typedef struct {
    const char *const *plain;    /* options without a value */
    const char *const *valued;   /* with one */
    const char *const *optional; /* with one, unless another option follows */
} Grammar;

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* -nenv and -njd are Univa's; -ectx and -fmt are Cluster Scheduler's. */
static const Grammar QSTAT = {
    NAMES("-ext", "-f", "-ne", "-ncb", "-r", "-t", "-urg", "-pri", "-xml", "-nenv", "-njd"),
    NAMES("-ectx", "-explain", "-fmt", "-g", "-l", "-pe", "-q", "-qs", "-s", "-u", "-U"),
    NAMES("-j", "-F"),
};

/* -f is left out: it names a file that we do not follow, or stdin. */
static const Grammar QACCT = {
    NAMES("-E", "-m"),
    NAMES("-b", "-d", "-e", "-l", "-t"),
    NAMES("-ar", "-A", "-D", "-g", "-h", "-j", "-o", "-u", "-pe", "-P", "-q", "-slots"),
};

static const Grammar QHOST = {
    NAMES("-q", "-j", "-ncb", "-cb", "-xml"),
    NAMES("-h", "-l", "-u"),
    NAMES("-F"),
};

static const char *value_after(const Invocation *invocation, size_t index)
{
    const char *next = index + 1 < invocation->arg_count ? invocation->args[index + 1] : NULL;
    return next && next[0] != '-' ? next : NULL;
}

/* Once this holds, the words that start with a dash are exactly the options. */
static bool follows_grammar(const Invocation *invocation, const Grammar *grammar)
{
    for (size_t i = 0; i < invocation->arg_count; i++) {
        const char *option = invocation->args[i];
        const char *value = value_after(invocation, i);
        if (value && (list_has(grammar->valued, option) || list_has(grammar->optional, option)))
            i++;
        else if (!list_has(grammar->plain, option) && !list_has(grammar->optional, option))
            return false;
    }
    return true;
}

static size_t count_options(const Invocation *invocation, const char *const *names)
{
    size_t count = 0;
    for (size_t i = 0; i < invocation->arg_count; i++)
        count += list_has(names, invocation->args[i]);
    return count;
}

/* The value of the option's last use, or NULL. */
static const char *value_of(const Invocation *invocation, const char *option)
{
    for (size_t i = invocation->arg_count; i-- > 0;)
        if (strcmp(invocation->args[i], option) == 0)
            return value_after(invocation, i);
    return NULL;
}

/* The view is every argument but these options and their values. */
static void slice_without(const Invocation *invocation, const char *const *selectors, Call *call)
{
    call->kind = CALL_SLICED;
    call->scope = SCOPE_IDS;
    for (size_t i = 0; i < invocation->arg_count; i++) {
        if (list_has(selectors, invocation->args[i]))
            i++;
        else
            words_add(&call->view, invocation->args[i]);
    }
}

typedef enum { ITEM_NUMBER, ITEM_LOOSE_NUMBER, ITEM_NAME, ITEM_UNCLEAR } Item;

/* Leading digits decide: `04`, `4.1` and `4abc` all mean job 4. */
static Item read_item(Bytes item, uint64_t *number)
{
    if (sge_number(item, number))
        return ITEM_NUMBER;
    if (!item.size || strchr("+ \t", item.data[0]))
        return ITEM_UNCLEAR;
    if (item.data[0] < '0' || item.data[0] > '9')
        return ITEM_NAME;
    return bytes_take_number(&item, number) && *number && *number <= UINT32_MAX ? ITEM_LOOSE_NUMBER
                                                                                : ITEM_UNCLEAR;
}

/* `qstat -j 4.1` shows all of job 4. Univa shows the task alone, and 9.2 takes it for a name. */
static Item read_qstat_item(const Invocation *invocation, Bytes item, uint64_t *number)
{
    Item kind = read_item(item, number);
    if (kind != ITEM_LOOSE_NUMBER || sge_product(invocation) == SGE_UNIVA)
        return kind;
    if (sge_retains_jobs(invocation))
        return ITEM_NAME;
    return sge_job_spec(item, number) ? ITEM_NUMBER : kind;
}

/* Returns the least understood kind of item in the list. */
static Item add_job_list(const Invocation *invocation, Bytes list, Call *call)
{
    Item worst = !list.size ? ITEM_UNCLEAR : bytes_ends(list, ",") ? ITEM_LOOSE_NUMBER : ITEM_NUMBER;
    for (Bytes item; bytes_take_field(&list, ',', &item);) {
        uint64_t number = 0;
        Item kind = read_qstat_item(invocation, item, &number);
        if (kind <= ITEM_LOOSE_NUMBER)
            call_add_operand(call, job_plain(number), job_plain(number), item);
        worst = kind > worst ? kind : worst;
    }
    return worst;
}

static void classify_details(const Invocation *invocation, const char *list, Call *call)
{
    call->options |= SGE_DETAILS;
    Item worst = add_job_list(invocation, bytes_of(list), call);
    if (worst == ITEM_NUMBER && !(call->options & SGE_JSON)) {
        slice_without(invocation, NAMES("-j"), call);
        call->ordered = true;
    } else if (worst == ITEM_NAME) {
        /* Any new job may bear the name, so this must expire as a listing does. */
        call->operand_count = 0;
        call->listing = call->options & SGE_JSON ? LISTS_UNREAD_JOBS : LISTS_SOME_JOBS;
    } else if (worst == ITEM_UNCLEAR) {
        call->kind = CALL_PASS;
    }
}

static bool shows_every_live_state(const char *states)
{
    if (!states || strcmp(states, "a") == 0)
        return true;
    return strspn(states, "prszf") == strlen(states) && strchr(states, 'p') && strchr(states, 'r') &&
           strchr(states, 's');
}

static Listing listing_by_user(const Invocation *invocation)
{
    const char *users = value_of(invocation, "-u");
    /* The default is the caller alone, but many sites' sge_qstat widens it. */
    if (!users)
        return LISTS_ALL_JOBS;
    if (strcmp(users, invocation->user) == 0)
        return LISTS_MY_JOBS;
    Bytes list = bytes_of(users);
    for (Bytes user; bytes_take_field(&list, ',', &user);)
        if (bytes_is(user, "*") || bytes_is(user, invocation->user))
            return LISTS_ALL_JOBS;
    return LISTS_SOME_JOBS;
}

static Listing listing_of(const Invocation *invocation, unsigned format)
{
    const char *grouping = value_of(invocation, "-g");
    const char *states = value_of(invocation, "-s");
    if (count_options(invocation, NAMES("-j")) || count_options(invocation, NAMES("-g")) > 1 ||
        count_options(invocation, NAMES("-s")) > 1)
        return LISTS_UNREAD_JOBS;
    if (grouping && strchr(grouping, 'c'))
        return LISTS_NO_JOBS;
    if (format & SGE_JSON)
        return LISTS_UNREAD_JOBS;
    /* The full format has no heading by which to find the state of an ended job. */
    if (states && strpbrk(states, "zf") && count_options(invocation, NAMES("-f", "-F", "-explain", "-qs")))
        return LISTS_UNREAD_JOBS;
    if (!shows_every_live_state(states) || count_options(invocation, NAMES("-u")) > 1 ||
        count_options(invocation, NAMES("-l", "-pe", "-q", "-qs", "-U")))
        return LISTS_SOME_JOBS;
    return listing_by_user(invocation);
}

static unsigned format_of(const Invocation *invocation)
{
    Bytes format = bytes_of(value_of(invocation, "-fmt"));
    if (count_options(invocation, NAMES("-xml")) || bytes_is(format, "xml"))
        return SGE_XML;
    return bytes_is(format, "json") ? SGE_JSON : 0;
}

static void classify_qstat(const Invocation *invocation, Call *call)
{
    if (!follows_grammar(invocation, &QSTAT) || count_options(invocation, NAMES("-j")) > 1 ||
        count_options(invocation, NAMES("-fmt")) > (sge_retains_jobs(invocation) ? 1U : 0U))
        return;
    call->kind = CALL_WHOLE;
    call->options = format_of(invocation);
    const char *users = value_of(invocation, "-u");
    if (users && strcmp(users, invocation->user) != 0)
        call->options |= SGE_OTHER_USERS;
    const char *list = value_of(invocation, "-j");
    if (list)
        classify_details(invocation, list, call);
    else
        call->listing = listing_of(invocation, call->options);
}

/* `-j ID`, and at most `-t TASK` and an owner besides. */
static void classify_records(const Invocation *invocation, Bytes id, uint64_t number, Call *call)
{
    const char *tasks = value_of(invocation, "-t");
    uint64_t task = 0;
    JobKey job = tasks && sge_number(bytes_of(tasks), &task) ? job_task(number, task) : JOB_NONE;
    call_add_operand(call, job_plain(number), job == JOB_NONE ? job_plain(number) : job, id);

    size_t understood = 1 + (job != JOB_NONE) + (value_of(invocation, "-o") || value_of(invocation, "-u"));
    if (invocation->arg_count == 2 * understood && sge_number(id, &number))
        slice_without(invocation, NAMES("-j", "-t"), call);
}

static void classify_qacct(const Invocation *invocation, Call *call)
{
    call->accounting = true;
    /* These two have qacct fetch complexes and host groups from the master. */
    call->reads_files = !count_options(invocation, NAMES("-l", "-q"));
    if (!follows_grammar(invocation, &QACCT) || count_options(invocation, NAMES("-j")) > 1)
        return;
    call->kind = CALL_WHOLE;
    const char *job = value_of(invocation, "-j");
    call->listing = !job && count_options(invocation, NAMES("-j")) ? LISTS_UNREAD_JOBS : LISTS_NO_JOBS;
    if (!job)
        return;
    call->options = SGE_DETAILS;
    uint64_t number = 0;
    Item kind = read_item(bytes_of(job), &number);
    if (kind == ITEM_UNCLEAR)
        call->kind = CALL_PASS;
    else if (kind == ITEM_NAME)
        call->listing = LISTS_SOME_JOBS;
    else
        classify_records(invocation, bytes_of(job), number, call);
}

static void classify_qhost(const Invocation *invocation, Call *call)
{
    if (!follows_grammar(invocation, &QHOST))
        return;
    call->kind = CALL_WHOLE;
    call->listing = count_options(invocation, NAMES("-j", "-u")) ? LISTS_UNREAD_JOBS : LISTS_NO_JOBS;
    call->options = SGE_OTHER_USERS;
}

void sge_classify(const Invocation *invocation, Call *call)
{
    if (invocation->arg_count && list_has(NAMES("-help", "--help", "--version"), invocation->args[0]))
        call->kind = CALL_FREE;
    else if (strcmp(invocation->command, "qstat") == 0)
        classify_qstat(invocation, call);
    else if (strcmp(invocation->command, "qacct") == 0)
        classify_qacct(invocation, call);
    else if (strcmp(invocation->command, "qhost") == 0)
        classify_qhost(invocation, call);
}
