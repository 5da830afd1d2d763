/* Every setting, declared once: its name, kind, range, default and where it may be set. */
#ifndef QSHIELD_SETTINGS_TABLE_H
#define QSHIELD_SETTINGS_TABLE_H

#include "common/words.h"
#include "proxy/settings/fields.h"

typedef enum {
    KIND_DURATION,
    KIND_NUMBER,
    KIND_SWITCH,
    KIND_LISTEN,
    KIND_ADDRESS,
    KIND_ORIGINS,
    KIND_SERVER,
    KIND_FOLDER, /* may begin with ~/ */
    KIND_PATH,
    KIND_ACCOUNT,
} SettingKind;

typedef enum {
    SCOPE_ANYONE,  /* [defaults], the user's file, a variable */
    SCOPE_BOTH,    /* as SCOPE_ANYONE, and as SCOPE_LIMIT */
    SCOPE_LIMIT,   /* [limits], [group NAME], [user NAME] */
    SCOPE_SITE,    /* [limits] */
    SCOPE_SERVICE, /* [service]; the name begins with SERVICE_PREFIX */
} SettingScope;

#define SERVICE_PREFIX "service."

/* What `none` leaves in a field that only the site sets. */
enum { NO_LIMIT = -1 };

typedef struct {
    const char *name;
    SettingKind kind;
    SettingScope scope;
    size_t offset; /* in Settings */
    const char *built_in;
    double least; /* seconds, for a duration */
    double most;
} Setting;

extern const Setting SETTINGS[SETTING_COUNT];

static inline bool is_for_users(const Setting *setting)
{
    return setting->scope == SCOPE_ANYONE || setting->scope == SCOPE_BOTH;
}

static inline bool is_written(const Settings *settings, SettingId id)
{
    return settings->written >> id & 1;
}

/* As it is written in its section. */
const char *short_name(const Setting *setting);
/* Letter case does not count, and a hyphen or blank is an underscore. NULL if there is none. */
const Setting *setting_named(Bytes name, bool of_service);
/* The setting that a misspelt name most likely means, or NULL. */
const Setting *setting_like(Bytes name, bool of_service);

/* Sets the field, or leaves it alone and adds the cause, which never holds a password. */
bool setting_parse(const Setting *setting, const char *text, Settings *settings, Buffer *cause);
/* Adds the value as it would be written in a file, but with no password. */
void setting_show(const Setting *setting, const Settings *settings, Buffer *shown);

#endif
