#include "proxy/settings/table.h"

#include <ctype.h>
#include <string.h>

#define DAY_SECONDS 86400.0
#define MOST_TOKENS 1e9
#define FIELD(name, kind, scope) #name, kind, scope, offsetof(Settings, name)

const Setting SETTINGS[SETTING_COUNT] = {
    [SETTING_INTERVAL] = {FIELD(interval, KIND_DURATION, SCOPE_ANYONE), "30s", 0.001, DAY_SECONDS},
    [SETTING_WATCH] = {FIELD(watch, KIND_DURATION, SCOPE_ANYONE), "2s", 0, DAY_SECONDS},
    [SETTING_RATE] = {FIELD(rate, KIND_NUMBER, SCOPE_ANYONE), "30", 0, MOST_TOKENS},
    [SETTING_BURST] = {FIELD(burst, KIND_NUMBER, SCOPE_ANYONE), "20", 0, MOST_TOKENS},
    [SETTING_PASS_RATE] = {FIELD(pass_rate, KIND_NUMBER, SCOPE_ANYONE), "300", 0, MOST_TOKENS},
    [SETTING_PASS_BURST] = {FIELD(pass_burst, KIND_NUMBER, SCOPE_ANYONE), "600", 0, MOST_TOKENS},
    [SETTING_MAX_STALE] = {FIELD(max_stale, KIND_DURATION, SCOPE_ANYONE), "15m", 0, 365 * DAY_SECONDS},
    [SETTING_QUERY_TIMEOUT] = {FIELD(query_timeout, KIND_DURATION, SCOPE_ANYONE), "5m", 0.001, DAY_SECONDS},
    [SETTING_IDLE_EXIT] = {FIELD(idle_exit, KIND_DURATION, SCOPE_ANYONE), "30m", 0.001, 365 * DAY_SECONDS},
    [SETTING_KEEP_ENDED] = {FIELD(keep_ended, KIND_DURATION, SCOPE_ANYONE), "1d", 0, 365 * DAY_SECONDS},
    [SETTING_LISTEN] = {FIELD(listen, KIND_LISTEN, SCOPE_ANYONE), "none", 0, 0},
    [SETTING_CORS_ORIGINS] = {FIELD(cors_origins, KIND_ORIGINS, SCOPE_ANYONE), "none", 0, 0},
    [SETTING_SHARED_DIR] = {FIELD(shared_dir, KIND_FOLDER, SCOPE_ANYONE), "~/.cache/qshield", 0, 0},
    [SETTING_CACHE] = {FIELD(cache, KIND_SWITCH, SCOPE_BOTH), "yes", 0, 0},
    [SETTING_ENFORCE] = {FIELD(enforce, KIND_SWITCH, SCOPE_LIMIT), "yes", 0, 0},
    [SETTING_MIN_INTERVAL] = {FIELD(min_interval, KIND_DURATION, SCOPE_LIMIT), "none", 0, DAY_SECONDS},
    [SETTING_MAX_RATE] = {FIELD(max_rate, KIND_NUMBER, SCOPE_LIMIT), "none", 0, MOST_TOKENS},
    [SETTING_MAX_BURST] = {FIELD(max_burst, KIND_NUMBER, SCOPE_LIMIT), "none", 0, MOST_TOKENS},
    [SETTING_MAX_SUBMIT_RATE] = {FIELD(max_submit_rate, KIND_NUMBER, SCOPE_LIMIT), "none", 0.001,
                                 MOST_TOKENS},
    [SETTING_MAX_SUBMIT_BURST] = {FIELD(max_submit_burst, KIND_NUMBER, SCOPE_LIMIT), "none", 0, MOST_TOKENS},
    [SETTING_ALLOW_BYPASS] = {FIELD(allow_bypass, KIND_SWITCH, SCOPE_LIMIT), "yes", 0, 0},
    [SETTING_SHARED_BUDGET] = {FIELD(shared_budget, KIND_SERVER, SCOPE_SITE), "none", 0, 0},
    [SETTING_SITE_RATE] = {FIELD(site_rate, KIND_NUMBER, SCOPE_SITE), "none", 0.001, MOST_TOKENS},
    [SETTING_SERVICE_USER] = {FIELD(service.user, KIND_ACCOUNT, SCOPE_SERVICE), "none", 0, 0},
    [SETTING_SERVICE_SOCKET] = {FIELD(service.socket, KIND_PATH, SCOPE_SERVICE), "/run/qshield/site.sock", 0,
                                0},
    [SETTING_SERVICE_PUBLIC_JOBS] = {FIELD(service.public_jobs, KIND_SWITCH, SCOPE_SERVICE), "no", 0, 0},
    [SETTING_SERVICE_LISTEN] = {FIELD(service.listen, KIND_ADDRESS, SCOPE_SERVICE), "none", 0, 0},
};

_Static_assert(SETTING_COUNT <= 64, "Settings.written has a bit for each");

enum { LONGEST_NAME = 32 };

static char folded(char c)
{
    return (char)(c == '-' || c == ' ' ? '_' : tolower((unsigned char)c));
}

const char *short_name(const Setting *setting)
{
    return setting->name + (setting->scope == SCOPE_SERVICE ? strlen(SERVICE_PREFIX) : 0);
}

const Setting *setting_named(Bytes name, bool of_service)
{
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        const char *known = short_name(setting);
        size_t same = 0;
        while (same < name.size && known[same] && folded(name.data[same]) == known[same])
            same++;
        if (same == name.size && !known[same] && (setting->scope == SCOPE_SERVICE) == of_service)
            return setting;
    }
    return NULL;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's, a row at a time. */
static size_t edit_distance(Bytes typed, const char *name)
{
    size_t length = smaller(strlen(name), LONGEST_NAME);
    size_t row[LONGEST_NAME + 1] = {0};
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < typed.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (folded(typed.data[i]) != name[j - 1]);
            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const Setting *setting_like(Bytes name, bool of_service)
{
    const Setting *nearest = NULL;
    size_t distance_to_beat = name.size / 2 + 1;
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        size_t distance = edit_distance(name, short_name(setting));
        if (distance < distance_to_beat && (setting->scope == SCOPE_SERVICE) == of_service) {
            distance_to_beat = distance;
            nearest = setting;
        }
    }
    return nearest;
}
