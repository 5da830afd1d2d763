/* A setting's value, from text and back. */
#include "proxy/settings/table.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/settings/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const NONE[] = {"none", "off", "unlimited", NULL};
static const char *const YES[] = {"yes", "true", "on", "1", NULL};
static const char *const NO[] = {"no", "false", "off", "0", NULL};

static const struct {
    Duration length;
    const char *names[7];
} UNITS[] = {
    {24 * HOUR, {"d", "day", "days"}},
    {HOUR, {"h", "hr", "hour", "hours"}},
    {MINUTE, {"m", "min", "mins", "minute", "minutes"}},
    {SECOND, {"s", "", "sec", "secs", "second", "seconds"}},
    {MILLISECOND, {"ms"}},
};

static const char *const EXPECTED[] = {
    [KIND_DURATION] = "a time such as 30, 30s, 5m or 2h",
    [KIND_NUMBER] = "a plain number such as 30 or 0.5",
    [KIND_SWITCH] = "yes or no",
    [KIND_LISTEN] = "a port or a loopback address such as 127.0.0.1:8080",
    [KIND_ADDRESS] = "a port or an address such as 127.0.0.1:8080 or 0.0.0.0:8443",
    [KIND_ORIGINS] = "a list of origins such as https://grafana.example.org",
    [KIND_SERVER] = "service, or an address such as redis://USER:PASSWORD@HOST:6379 (no TLS, database 0)",
    [KIND_FOLDER] = "none or a folder that begins with / or ~/",
    [KIND_PATH] = "a path that begins with /",
    [KIND_ACCOUNT] = "the name of one account",
};

static bool is_one_of(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (strcasecmp(text, *words) == 0)
            return true;
    return false;
}

/* Returns the unit after the number, or NULL. strtod alone would take `nan`, signs and hexadecimal too. */
static const char *read_number(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return NULL;
    return end + strspn(end, " \t");
}

/* A duration comes out in seconds. */
static bool read_quantity(SettingKind kind, const char *text, double *quantity)
{
    const char *unit = read_number(text, quantity);
    if (!unit || kind == KIND_NUMBER)
        return unit && !*unit;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (is_one_of(unit, UNITS[i].names)) {
            *quantity *= in_seconds(UNITS[i].length);
            return true;
        }
    return false;
}

static Duration from_seconds(double seconds)
{
    return (Duration)(seconds * (double)SECOND + 0.5);
}

static void show_duration(Duration duration, Buffer *shown)
{
    for (size_t i = 0; UNITS[i].length > SECOND; i++)
        if (duration > 0 && duration % UNITS[i].length == 0) {
            buffer_printf(shown, "%lld%s", (long long)(duration / UNITS[i].length), UNITS[i].names[0]);
            return;
        }
    buffer_printf(shown, "%gs", in_seconds(duration));
}

static bool refuse(const Setting *setting, const char *text, Buffer *cause)
{
    buffer_printf(cause, "%s must be %s", setting->name, EXPECTED[setting->kind]);
    if (setting->kind != KIND_SERVER) {
        buffer_add_text(cause, ", not \"");
        add_printable(cause, bytes_head(bytes_of(text), SETTING_TEXT_SIZE));
        buffer_add_char(cause, '"');
    }
    return false;
}

static bool refuse_range(const Setting *setting, const char *text, Buffer *cause)
{
    buffer_printf(cause, "%s must be from ", setting->name);
    if (setting->kind == KIND_DURATION) {
        show_duration(from_seconds(setting->least), cause);
        buffer_add_text(cause, " to ");
        show_duration(from_seconds(setting->most), cause);
    } else {
        buffer_printf(cause, "%g to %.0f", setting->least, setting->most);
    }
    buffer_printf(cause, ", not %s", text);
    return false;
}

static bool may_be_none(const Setting *setting)
{
    return !is_for_users(setting) || setting == &SETTINGS[SETTING_WATCH];
}

static bool parse_quantity(const Setting *setting, const char *text, void *field, Buffer *cause)
{
    double quantity = NO_LIMIT;
    bool lifted = may_be_none(setting) && is_one_of(text, NONE);
    if (!lifted && !read_quantity(setting->kind, text, &quantity))
        return refuse(setting, text, cause);
    if (!lifted && (quantity < setting->least || quantity > setting->most))
        return refuse_range(setting, text, cause);
    if (setting->kind == KIND_DURATION)
        *(Duration *)field = lifted ? NO_LIMIT : from_seconds(quantity);
    else
        *(double *)field = quantity;
    return true;
}

/* A browser sends SCHEME://HOST[:PORT], so anything with a path or a wildcard would never match. */
static bool are_origins(const char *text)
{
    static const char SEPARATORS[] = ", \t";
    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        Bytes host = {text, strcspn(text, SEPARATORS)};
        text += host.size;
        if (!bytes_take_prefix(&host, "https://") && !bytes_take_prefix(&host, "http://"))
            return false;
        if (!host.size || strcspn(host.data, "/*\r\n") < host.size)
            return false;
    }
    return true;
}

static bool is_well_formed(SettingKind kind, const char *text)
{
    struct sockaddr_storage port;
    ServerAddress server;
    switch (kind) {
    case KIND_LISTEN:
        return listen_address_parse(text, &port);
    case KIND_ADDRESS:
        return any_address_parse(text, &port);
    case KIND_SERVER:
        return server_address_parse(text, &server);
    case KIND_FOLDER:
        return text[0] == '/' || strncmp(text, "~/", 2) == 0;
    case KIND_PATH:
        return text[0] == '/';
    case KIND_ACCOUNT:
        return !strpbrk(text, " \t,:/");
    default:
        return are_origins(text);
    }
}

static bool parse_text(const Setting *setting, const char *text, char *field, Buffer *cause)
{
    if (strlen(text) >= SETTING_TEXT_SIZE) {
        buffer_printf(cause, "%s is longer than %d bytes", setting->name, SETTING_TEXT_SIZE - 1);
        return false;
    }
    if (is_one_of(text, NONE))
        text = "";
    if (setting->kind == KIND_SERVER && strcasecmp(text, BUDGET_OF_SERVICE) == 0)
        text = BUDGET_OF_SERVICE;
    if (*text && !is_well_formed(setting->kind, text))
        return refuse(setting, text, cause);
    snprintf(field, SETTING_TEXT_SIZE, "%s", text);
    return true;
}

static bool parse_field(const Setting *setting, const char *text, Settings *settings, Buffer *cause)
{
    void *field = (char *)settings + setting->offset;
    if (setting->kind == KIND_DURATION || setting->kind == KIND_NUMBER)
        return parse_quantity(setting, text, field, cause);
    if (setting->kind != KIND_SWITCH)
        return parse_text(setting, text, field, cause);
    if (!is_one_of(text, YES) && !is_one_of(text, NO))
        return refuse(setting, text, cause);
    *(bool *)field = is_one_of(text, YES);
    return true;
}

bool setting_parse(const Setting *setting, const char *text, Settings *settings, Buffer *cause)
{
    if (!parse_field(setting, text, settings, cause))
        return false;
    settings->written |= UINT64_C(1) << (setting - SETTINGS);
    return true;
}

static bool is_unset(const Setting *setting, const void *field)
{
    switch (setting->kind) {
    case KIND_DURATION:
        return may_be_none(setting) && *(const Duration *)field <= 0;
    case KIND_NUMBER:
        return may_be_none(setting) && *(const double *)field <= 0;
    case KIND_SWITCH:
        return false;
    default:
        return !*(const char *)field;
    }
}

void setting_show(const Setting *setting, const Settings *settings, Buffer *shown)
{
    const void *field = (const char *)settings + setting->offset;
    ServerAddress server;
    if (is_unset(setting, field))
        buffer_add_text(shown, "none");
    else if (setting->kind == KIND_DURATION)
        show_duration(*(const Duration *)field, shown);
    else if (setting->kind == KIND_NUMBER)
        buffer_printf(shown, "%.10g", *(const double *)field);
    else if (setting->kind == KIND_SWITCH)
        buffer_add_text(shown, *(const bool *)field ? "yes" : "no");
    else if (setting->kind != KIND_SERVER || strcmp(field, BUDGET_OF_SERVICE) == 0)
        add_printable(shown, bytes_of(field));
    else if (server_address_parse(field, &server))
        server_address_show(&server, shown);
}

bool duration_parse(const char *text, Duration *duration)
{
    double seconds = 0;
    if (!read_quantity(KIND_DURATION, text, &seconds) || seconds > in_seconds(INT64_MAX / 4))
        return false;
    *duration = from_seconds(seconds);
    return true;
}
