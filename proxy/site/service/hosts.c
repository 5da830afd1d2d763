#include "proxy/site/service/hosts.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/cache/run/redis.h"
#include "proxy/cache/run/site_wire.h"
#include "proxy/http/core/access.h"

#include <inttypes.h>
#include <stdlib.h>

#define BUSY_STEP (200 * MILLISECOND)
#define IDLE_STEP SECOND
#define RETRY_STEP (2 * SECOND)
/* Allowed for an entry's way to the server, which its age leaves out. */
#define TRAVEL_TIME (100 * MILLISECOND)
/* How long a leader goes on for another host after that last said that it has callers. */
#define DEMAND_LIFETIME (2 * SECOND)

/*
 * One step: tells of demand, keeps or takes the lease, and then adds the leader's entry or returns a
 * follower's new ones. It gives "ROLE WANTED NEEDS_ALL\n", and for each entry "ID MILLISECONDS_AGO SIZE\n"
 * and its text. The keys lie outside qshield:*, which users who share a budget the old way can write.
 */
static const char SCRIPT[] =
    "local lease, stream, wanted, needs_all = KEYS[1], KEYS[2], KEYS[3], KEYS[4] "
    "local me, fit, wants, lacks, last, entry = ARGV[1], ARGV[2] == '1', ARGV[3], ARGV[4], ARGV[5], ARGV[6] "
    "if wants == '1' then redis.call('SET', wanted, 1, 'PX', 60000) end "
    "local holder = redis.call('GET', lease) or (fit and me) "
    "if holder == me and not fit then redis.call('DEL', lease) holder = false end "
    "if not holder then return '0 0 0\\n' end "
    "if holder == me then "
    "  redis.call('SET', lease, me, 'PX', 3000) "
    "  local whole = string.find(entry, '^[^\\n]*\\nreset\\n') "
    "  if entry ~= '' then redis.call('XADD', stream, 'MAXLEN', whole and 1 or 32, '*', 'e', entry) end "
    "  if whole then redis.call('DEL', needs_all) end "
    "  return '1 ' .. redis.call('EXISTS', wanted) .. ' ' .. redis.call('EXISTS', needs_all) .. '\\n' "
    "end "
    "local entries = last ~= '' and redis.call('XRANGE', stream, '(' .. last, '+') or {} "
    "if #entries == 0 then entries = redis.call('XREVRANGE', stream, '+', '-', 'COUNT', 1) end "
    "if #entries == 1 and entries[1][1] == last then entries = {} end "
    "if lacks == '1' and #entries == 0 then redis.call('SET', needs_all, 1, 'PX', 60000) end "
    "local time, parts = redis.call('TIME'), {'2 0 0\\n'} "
    "for _, e in ipairs(entries) do "
    "  local ago = math.abs(time[1] * 1000 + time[2] / 1000 - string.match(e[1], '%d+')) + 1 "
    "  parts[#parts + 1] = string.format('%s %.0f %d\\n', e[1], ago, #e[2][2]) .. e[2][2] "
    "end "
    "return table.concat(parts)";

static const char *const KEYS[] = {"qshield-site:1:lease", "qshield-site:1:changes", "qshield-site:1:wanted",
                                   "qshield-site:1:needs-all"};

struct Hosts {
    Cache *cache;
    const char *address;
    Collector *collector;
    ClusterStates *states;
    Secret name;
    HostRole role;
    bool is_down;
    Moment next_step;
    bool has_led;

    /* A leader's diffs since its last entry, and the version that they start from. */
    Buffer unsent;
    uint64_t sent_version;
    bool has_unsent;
    bool owes_all;

    /* A follower's place. */
    Buffer last_id;
    bool lacks_entries;

    /* While it `is_stepping`, a worker owns the rest. */
    bool is_stepping;
    Moment stepped;
    Words command;
    Buffer result;
    Buffer cause;
    bool has_answered;
};

Hosts *hosts_open(Cache *cache, const char *address, Collector *collector, ClusterStates *states)
{
    Hosts *hosts = allocate(sizeof *hosts);
    *hosts = (Hosts){cache, address, collector, states, secret_new(), HOST_FOLLOWS, .lacks_entries = true};
    collector->is_relieved = true;
    return hosts;
}

void hosts_collected(Hosts *hosts, Bytes diff)
{
    if (hosts->role != HOST_LEADS)
        return;
    hosts->owes_all |= state_diff_resets(diff);
    if (!hosts->owes_all)
        buffer_add(&hosts->unsent, diff);
    hosts->has_unsent = true;
    hosts->next_step = 0;
}

/*
 * An entry is "VERSION_BEFORE VERSION_AFTER AGE GAP\n" and a diff. Hosts share no clock, so it gives the age
 * of its query.
 */
static char *take_entry(Hosts *hosts, Moment now)
{
    const ClusterStates *states = hosts->states;
    if (!hosts->has_unsent)
        return duplicate("");
    if (hosts->owes_all)
        owners_dump(&states->owners, &hosts->unsent);
    char *entry =
        formatted("%" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64 "\n%s", hosts->sent_version,
                  states->owners.version, now - states->began, states->gap, buffer_text(&hosts->unsent));
    buffer_release(&hosts->unsent);
    hosts->sent_version = states->owners.version;
    hosts->has_unsent = hosts->owes_all = false;
    return entry;
}

static void apply_entry(Hosts *hosts, Bytes entry, Moment added)
{
    ClusterStates *states = hosts->states;
    uint64_t before, after, age, gap;
    bool fits = site_take_number(&entry, &before) && site_take_number(&entry, &after) &&
                site_take_number(&entry, &age) && site_take_number(&entry, &gap) && age < HOUR &&
                gap < HOUR && (before == states->owners.version || state_diff_resets(entry));
    hosts->lacks_entries = !fits || !owners_apply(&states->owners, entry) || after != states->owners.version;
    states->began = hosts->lacks_entries ? 0 : later_of(added - (Duration)age - TRAVEL_TIME, 0);
    states->gap = hosts->lacks_entries ? states->gap : (Duration)gap + BUSY_STEP + TRAVEL_TIME;
    states->has_news = true;
}

static void follow(Hosts *hosts, Bytes rest)
{
    Bytes id;
    uint64_t ago;
    uint64_t size;
    while (bytes_take_field(&rest, ' ', &id) && site_take_number(&rest, &ago) &&
           site_take_number(&rest, &size)) {
        buffer_set(&hosts->last_id, id);
        apply_entry(hosts, bytes_head(rest, size),
                    hosts->stepped - (ago < HOUR / MILLISECOND ? (Duration)ago * MILLISECOND : HOUR));
        rest = bytes_after(rest, size);
    }
}

static void take_role(Hosts *hosts, HostRole role)
{
    static const char *const NEWS[] = {"this host collects for itself", "this host collects for all",
                                       "another host collects"};
    if (role == hosts->role)
        return;
    log_line("%s", NEWS[role]);
    hosts->role = role;
    hosts->has_led |= role == HOST_LEADS;
    hosts->collector->is_relieved = role == HOST_FOLLOWS;
    hosts->owes_all = true;
    hosts->has_unsent = false;
    buffer_release(&hosts->unsent);
}

static void take_result(Hosts *hosts, Bytes rest)
{
    uint64_t role, is_wanted, needs_all;
    if (!site_take_number(&rest, &role) || role > HOST_FOLLOWS || !site_take_number(&rest, &is_wanted) ||
        !site_take_number(&rest, &needs_all))
        role = is_wanted = needs_all = 0;
    take_role(hosts, (HostRole)role);
    hosts->owes_all |= needs_all != 0;
    if (is_wanted)
        hosts->states->wanted_elsewhere_until = clock_now() + DEMAND_LIFETIME;
    if (role == HOST_FOLLOWS)
        follow(hosts, rest);
}

static void run_step(void *context, Store *store)
{
    Hosts *hosts = context;
    (void)store;
    hosts->has_answered = redis_ask_text(hosts->address, &hosts->command, &hosts->result, &hosts->cause);
}

static void end_step(void *context, bool succeeded)
{
    Hosts *hosts = context;
    bool is_down = !succeeded || !hosts->has_answered;
    if (is_down && !hosts->is_down)
        log_line("cannot meet the other hosts: %s", buffer_text(&hosts->cause));
    hosts->is_down = is_down;
    hosts->is_stepping = false;
    take_result(hosts, is_down ? (Bytes){0} : buffer_bytes(&hosts->result));
    if (is_down)
        hosts->next_step = clock_now() + RETRY_STEP;
    words_release(&hosts->command);
    buffer_release(&hosts->result);
    buffer_release(&hosts->cause);
}

static void prepare_step(Hosts *hosts, bool is_fit, bool is_wanted, Moment now)
{
    Words *command = &hosts->command;
    const char *const start[] = {"EVAL", SCRIPT, "4", KEYS[0], KEYS[1], KEYS[2], KEYS[3], hosts->name.text};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        words_add(command, start[i]);
    words_add(command, is_fit ? "1" : "0");
    words_add(command, is_wanted ? "1" : "0");
    words_add(command, hosts->lacks_entries ? "1" : "0");
    words_add(command, buffer_text(&hosts->last_id));
    words_adopt(command, take_entry(hosts, now));
    hosts->stepped = now;
}

Moment hosts_advance(Hosts *hosts)
{
    Moment now = clock_now();
    bool is_wanted = now < hosts->states->wanted_until;
    bool hurries = is_wanted && !hosts->is_down && hosts->role == HOST_FOLLOWS;
    Moment due = hurries ? earlier_of(hosts->next_step, hosts->stepped + BUSY_STEP) : hosts->next_step;
    if (hosts->is_stepping || now < due)
        return hosts->is_stepping ? MOMENT_NEVER_DUE : due;
    prepare_step(hosts, !hosts->collector->is_failing, is_wanted, now);
    hosts->is_stepping = true;
    hosts->next_step = now + IDLE_STEP;
    cache_offload(hosts->cache, (Offload){ACCESS_NONE, run_step, end_step, hosts});
    return now;
}

bool hosts_are_cut_off(const Hosts *hosts)
{
    return hosts->is_down;
}

HostRole hosts_role(const Hosts *hosts)
{
    return hosts ? hosts->role : HOST_ALONE;
}

void hosts_close(Hosts *hosts)
{
    if (!hosts)
        return;
    if (hosts->has_led) {
        hosts->has_unsent = false;
        prepare_step(hosts, false, false, clock_now());
        run_step(hosts, NULL);
    }
    words_release(&hosts->command);
    Buffer *buffers[] = {&hosts->unsent, &hosts->last_id, &hosts->result, &hosts->cause};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_release(buffers[i]);
    free(hosts);
}
