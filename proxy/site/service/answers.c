#include "proxy/site/service/answers.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/cache/model/request.h"
#include "proxy/site/service/listing.h"

#include <stdlib.h>

enum {
    MOST_QUERIES = 4,
    /* What a query costs the server apart from its rows, in rows. */
    FIXED_COST = 300,
    /* A query rests this many times as long as it took. */
    REST_FACTOR = 4,
    /* Until this many users have asked for a format, it counts against the first of them. */
    FEW_USERS = 4,
};

#define ALL_LISTINGS_BYTES (3 * SITE_ANSWER_BYTES)
#define SHORTEST_REST SECOND
#define LONGEST_REST (30 * SECOND)
#define REST_AFTER_FAILURE (10 * SECOND)
#define UNUSED_LIFETIME (3 * MINUTE)
#define VISIBILITY_RENEWAL MINUTE
#define VISIBILITY_LIFETIME (2 * MINUTE)

/* One command that serves everybody. */
typedef struct {
    Answers *answers;
    uint64_t id;
    Command command;
    bool lists_jobs;
    ListLink link;

    Account *users[FEW_USERS];
    size_t user_count;
    Moment asked;
    size_t demand; /* what the calls since its latest query would have cost the server on their own */

    SharedListing listing;
    Moment began; /* the query that gave the listing; 0 if there is none */
    Duration took;
    Moment rests_until;
    bool has_failed;

    Account *payer; /* while a query runs, which owns the rest */
    Moment started;
    Visibility visibility;
    SharedListing fetched;
    bool is_fetched;
} Format;

typedef struct {
    Visibility known;
    Moment learnt;
    Moment started; /* the latest attempt */
    bool is_running;
    Visibility fetched;
    bool is_fetched;
} Survey;

struct Answers {
    AnswersSetup setup;
    List formats;
    NumberTable by_id; /* addresses */
    Survey survey;
    size_t running;
    Moment next_due;
    AnswerCounts counts;
};

Answers *answers_open(const AnswersSetup *setup)
{
    Answers *answers = allocate(sizeof *answers);
    answers->setup = *setup;
    return answers;
}

static void run_survey(void *context, Store *store)
{
    Answers *answers = context;
    (void)store;
    answers->survey.is_fetched =
        scheduler_read_visibility(answers->setup.scheduler, &answers->survey.fetched);
}

static void end_survey(void *context, bool succeeded)
{
    Answers *answers = context;
    Survey *survey = &answers->survey;
    bool is_good = succeeded && survey->is_fetched;
    words_release(is_good ? &survey->known.open_queues : &survey->fetched.open_queues);
    if (is_good) {
        survey->known = survey->fetched;
        survey->learnt = survey->started;
    }
    survey->fetched = (Visibility){0};
    survey->is_running = false;
    *answers->setup.has_news = true;
}

static bool knows_visibility(Answers *answers, Moment now)
{
    Survey *survey = &answers->survey;
    Duration pause = survey->learnt == survey->started ? VISIBILITY_RENEWAL : REST_AFTER_FAILURE;
    if (!survey->is_running && (!survey->started || now - survey->started >= pause)) {
        survey->is_running = true;
        survey->started = now;
        cache_offload(answers->setup.cache, (Offload){ACCESS_NONE, run_survey, end_survey, answers});
    }
    return survey->learnt && now - survey->learnt < VISIBILITY_LIFETIME;
}

static bool read_listing(void *context, Reader *reader)
{
    Format *format = context;
    const Scheduler *scheduler = format->answers->setup.scheduler;
    ListingSource source = {scheduler->sharing, &format->command, format->lists_jobs, &format->visibility,
                            scheduler->account};
    return listing_read(&format->fetched, &source, reader);
}

static void run_query(void *context, Store *store)
{
    Format *format = context;
    (void)store;
    format->is_fetched =
        scheduler_run(format->answers->setup.scheduler, &format->command, read_listing, format);
}

static void drop_listing(Format *format)
{
    format->answers->counts.bytes -= listing_bytes(&format->listing);
    listing_release(&format->listing);
    format->began = 0;
}

/* The largest listing of few users goes first, so that wide formats cannot crowd out the usual ones. */
static size_t need_to_go(const Format *format)
{
    size_t size = listing_bytes(&format->listing);
    return size && format->user_count < FEW_USERS ? ALL_LISTINGS_BYTES + size : size;
}

static void keep_within_memory(Answers *answers)
{
    while (answers->counts.bytes > ALL_LISTINGS_BYTES) {
        Format *worst = OWNER_OF(answers->formats.first, Format, link);
        for (ListLink *link = answers->formats.first; link; link = link->next)
            if (need_to_go(OWNER_OF(link, Format, link)) > need_to_go(worst))
                worst = OWNER_OF(link, Format, link);
        drop_listing(worst);
        worst->rests_until = clock_now() + UNUSED_LIFETIME;
    }
}

static void log_failure(const Format *format)
{
    const Command *command = &format->command;
    Buffer line = {0};
    describe_command(&line, command->program, (const char *const *)command->args.items, command->args.count);
    log_line("cannot share `%s` for %s: it failed, warned, or printed too much or in an unknown layout",
             buffer_text(&line), format->payer->name);
    buffer_release(&line);
}

static void end_query(void *context, bool succeeded)
{
    Format *format = context;
    Answers *answers = format->answers;
    Moment now = clock_now();
    bool is_good = succeeded && format->is_fetched;
    format->took = now - format->started;
    Duration rest = earlier_of(REST_FACTOR * format->took, LONGEST_REST);
    format->rests_until = now + later_of(rest, is_good ? SHORTEST_REST : REST_AFTER_FAILURE);
    if (!is_good && !format->has_failed)
        log_failure(format);
    format->has_failed = !is_good;
    if (is_good) {
        drop_listing(format);
        format->listing = format->fetched;
        format->fetched = (SharedListing){0};
        format->began = format->started;
        answers->counts.bytes += listing_bytes(&format->listing);
        keep_within_memory(answers);
    }
    listing_release(&format->fetched);
    words_release(&format->visibility.open_queues);
    format->payer->runs_query = false;
    format->payer = NULL;
    answers->running--;
    answers->next_due = now;
    *answers->setup.has_news = true;
}

/* Rent before buying: a query for everybody runs once the calls that it stands for have cost as much. */
static bool is_worth_a_query(const Format *format)
{
    size_t rows = format->lists_jobs ? format->answers->setup.owners->live : 0;
    return format->user_count > 1 && format->demand >= FIXED_COST + rows;
}

static void start_query(Format *format, Account *payer, Moment now)
{
    Answers *answers = format->answers;
    if (format->payer || now < format->rests_until || answers->running == MOST_QUERIES ||
        !is_worth_a_query(format) || !account_may_query(payer, now))
        return;
    payer->runs_query = true;
    format->payer = payer;
    format->started = now;
    format->demand = 0;
    format->visibility = answers->survey.known;
    format->visibility.open_queues = (Words){0};
    words_add_all(&format->visibility.open_queues, &answers->survey.known.open_queues);
    answers->running++;
    answers->counts.queries++;
    cache_offload(answers->setup.cache, (Offload){ACCESS_NONE, run_query, end_query, format});
}

static uint64_t words_hash(const Words *words, uint64_t hash)
{
    for (size_t i = 0; i < words->count; i++)
        hash = bytes_hash(bytes_of(words->items[i]), hash);
    return hash;
}

static bool words_equal(const Words *a, const Words *b)
{
    size_t same = 0;
    while (same < a->count && same < b->count && strcmp(a->items[same], b->items[same]) == 0)
        same++;
    return same == a->count && same == b->count;
}

/* A user could make two commands of one hash. */
static bool commands_equal(const Command *a, const Command *b)
{
    return strcmp(a->program, b->program) == 0 && words_equal(&a->args, &b->args) &&
           words_equal(&a->environment, &b->environment);
}

static size_t formats_begun_by(const Answers *answers, const Account *account)
{
    size_t count = 0;
    for (const ListLink *link = answers->formats.first; link; link = link->next) {
        const Format *format = OWNER_OF(link, Format, link);
        count += format->users[0] == account && format->user_count < FEW_USERS;
    }
    return count;
}

/* A new format takes over the call's command. NULL if there is no room for one. */
static Format *format_for(Answers *answers, SharedCall *call, Account *account)
{
    const Command *command = &call->command;
    uint64_t id = words_hash(&command->environment, bytes_hash(bytes_of(command->program), 0));
    id = words_hash(&command->args, id);
    const uint64_t *place = numbers_find(&answers->by_id, id);
    Format *format = place ? (Format *)(uintptr_t)*place : NULL;
    if (format)
        return commands_equal(&format->command, command) ? format : NULL;
    if (formats_begun_by(answers, account) >= ACCOUNT_FORMATS)
        return NULL;
    format = allocate(sizeof *format);
    *format = (Format){answers, id, *command, call->rows != ROWS_NONE, .users = {account}, .user_count = 1};
    call->command = (Command){0};
    list_append(&answers->formats, &format->link);
    *numbers_put(&answers->by_id, id) = (uintptr_t)format;
    return format;
}

static void count_demand(Format *format, const SharedCall *call, Account *account, Moment now)
{
    const Owners *owners = format->answers->setup.owners;
    size_t known = 0;
    while (known < format->user_count && format->users[known] != account)
        known++;
    if (known == format->user_count && known < FEW_USERS)
        format->users[format->user_count++] = account;
    format->asked = now;
    format->demand += FIXED_COST + (call->rows == ROWS_OF_ONE_USER    ? owners_find(owners, call->user)->live
                                    : call->rows == ROWS_OF_EVERYBODY ? owners->live
                                                                      : 0);
}

static AnswerLookup refusal(SiteOutcome outcome, const char *reason)
{
    return (AnswerLookup){.outcome = outcome, .reason = reason};
}

static bool is_slow(const Format *format)
{
    return format->took > SITE_PATIENCE / 2;
}

static AnswerLookup await_query(Format *format, Account *account, Moment oldest, Moment now)
{
    start_query(format, account, now);
    AnswerLookup lookup = refusal(SITE_NOT_NOW, "no answer is young enough");
    if (format->payer && format->started >= oldest && !is_slow(format))
        lookup.wait_until = format->started + SITE_PATIENCE;
    return lookup;
}

/* What was open to all when the rows were read may be hidden by now, and the user's own jobs may have moved.
 */
static Moment oldest_to_give(const Format *format, const AnswerDemand *demand, Moment now)
{
    const Owner *owner = owners_find(format->answers->setup.owners, demand->account->name);
    Moment oldest = later_of(demand->request->oldest, now - VISIBILITY_LIFETIME);
    return format->lists_jobs ? later_of(oldest, owner->changed) : oldest;
}

static AnswerLookup look_up_planned(Answers *answers, AnswerDemand *demand, SharedCall *call, Buffer *content)
{
    Viewer viewer = {demand->account->name, answers->setup.site->service.public_jobs, &answers->survey.known};
    const char *reason = listing_permit(&viewer, call);
    if (reason)
        return refusal(SITE_NOT_SHARED, reason);
    if (demand->request->identity !=
        scheduler_output_identity(answers->setup.scheduler, call->command.program))
        return refusal(SITE_NOT_SHARED, "the caller's program, variables or files are not the service's");
    Format *format = format_for(answers, call, demand->account);
    if (!format)
        return refusal(SITE_NOT_SHARED, "the user has too many formats");
    Moment now = clock_now();
    if (!demand->is_counted)
        count_demand(format, call, demand->account, now);
    demand->is_counted = true;
    Moment oldest = oldest_to_give(format, demand, now);
    if (!format->began || format->began < oldest)
        return await_query(format, demand->account, oldest, now);
    AnswerLookup lookup = {.began = format->began};
    lookup.reason = listing_select(&format->listing, &viewer, call, content, &lookup.kind);
    lookup.outcome = lookup.reason ? SITE_NOT_NOW : SITE_GIVEN;
    answers->counts.given += !lookup.reason;
    return lookup;
}

AnswerLookup answers_look_up(Answers *answers, AnswerDemand *demand, Buffer *content)
{
    const Scheduler *scheduler = answers->setup.scheduler;
    const SiteRequest *request = demand->request;
    if (!scheduler->sharing)
        return refusal(SITE_NOT_SHARED, "this scheduler has no shared answers");
    if (!knows_visibility(answers, clock_now())) {
        AnswerLookup lookup = refusal(SITE_NOT_NOW, "the scheduler has not said what it hides from users");
        lookup.wait_until = answers->survey.is_running ? answers->survey.started + SITE_PATIENCE : 0;
        return lookup;
    }
    Invocation invocation = scheduler_invocation(scheduler, request->command, request->args,
                                                 request->arg_count, demand->account->name);
    SharedCall call = {0};
    AnswerLookup lookup = scheduler->sharing->plan(&invocation, &answers->survey.known, &call)
                              ? look_up_planned(answers, demand, &call, content)
                              : refusal(SITE_NOT_SHARED, "this command is not shared");
    command_release(&call.command);
    return lookup;
}

static void drop_format(Format *format)
{
    drop_listing(format);
    list_leave(&format->link);
    command_release(&format->command);
    free(format);
}

/* Callers would rather run their own command than wait for a slow query, so it must be done before they ask.
 */
static void renew_ahead(Format *format, Moment now)
{
    Duration interval = format->answers->setup.site->interval;
    if (format->began && is_slow(format) && now >= format->began + interval - 2 * format->took - SECOND)
        start_query(format, format->users[0], now);
}

Moment answers_advance(Answers *answers)
{
    Moment now = clock_now();
    if (!answers->formats.count || now < answers->next_due)
        return answers->formats.count ? answers->next_due : MOMENT_NEVER_DUE;
    numbers_release(&answers->by_id);
    answers->by_id = (NumberTable){0};
    for (ListLink *link = answers->formats.first, *next; link; link = next) {
        Format *format = OWNER_OF(link, Format, link);
        next = link->next;
        if (!format->payer && now - format->asked > UNUSED_LIFETIME) {
            drop_format(format);
            continue;
        }
        *numbers_put(&answers->by_id, format->id) = (uintptr_t)format;
        renew_ahead(format, now);
    }
    answers->next_due = now + SECOND;
    return answers->next_due;
}

AnswerCounts answers_counts(const Answers *answers)
{
    AnswerCounts counts = answers->counts;
    counts.formats = answers->formats.count;
    return counts;
}

void answers_close(Answers *answers)
{
    while (answers->formats.first)
        drop_format(OWNER_OF(answers->formats.first, Format, link));
    numbers_release(&answers->by_id);
    words_release(&answers->survey.known.open_queues);
    free(answers);
}
