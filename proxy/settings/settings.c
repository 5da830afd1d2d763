#include "proxy/settings/settings.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/settings/policy.h"
#include "proxy/settings/variables.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REMEMBERED_PROBLEMS = 64 };

typedef struct {
    char *path;     /* NULL for none */
    uint64_t stamp; /* of what stat last said */
    Entries entries;
    Words problems;
} Source;

struct SettingsSources {
    Source site;
    Source own;
    uid_t site_owner;
    uid_t user;
    char *home;            /* NULL for none */
    bool began_as_another; /* root, in the environment of the user who ran sudo or su */
    bool in_batch_job;
    bool site_was_good; /* else a broken file has no last good limits to keep */
    bool built_in_limits;
    Moment looked;
    Settings from_files;
    Buffer origins[SETTING_COUNT];
    uint64_t logged[REMEMBERED_PROBLEMS];
    size_t logged_count;
};

static bool is_batch_job(const char *const *environment)
{
    static const char *const MARKS[] = {"JOB_ID", "PBS_JOBID", "LSB_JOBID", "SLURM_JOB_ID"};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++)
        if (environment_get(environment, MARKS[i]))
            return true;
    return false;
}

static bool came_through_sudo(const char *const *environment)
{
    const char *caller = environment ? environment_get(environment, "SUDO_UID") : NULL;
    return caller && strcmp(caller, "0") != 0;
}

static bool is_of_another_user(const char *const *environment)
{
    const char *home = environment_get(environment, "HOME");
    struct stat folder;
    return came_through_sudo(environment) || (home && stat(home, &folder) == 0 && folder.st_uid != 0);
}

/* NULL, if the user is root and the environment another's. */
static const char *const *trusted(const SettingsSources *sources, const char *const *environment)
{
    return sources->user == 0 && came_through_sudo(environment) ? NULL : environment;
}

static const char *const *trusted_start(const SettingsSources *sources, const char *const *environment)
{
    return sources->began_as_another ? NULL : trusted(sources, environment);
}

static char *find_home(const char *const *environment, uid_t user)
{
    const char *home = environment ? environment_get(environment, "HOME") : NULL;
    if (!home || home[0] != '/') {
        const struct passwd *account = getpwuid(user);
        home = account ? account->pw_dir : NULL;
    }
    return home && home[0] == '/' ? duplicate(home) : NULL;
}

static char *own_file_path(const char *const *environment, const char *home)
{
    const char *folder = environment ? environment_get(environment, "XDG_CONFIG_HOME") : NULL;
    if (folder && folder[0] == '/')
        return formatted("%s/qshield/config", folder);
    return home ? formatted("%s/.config/qshield/config", home) : NULL;
}

/* With no home, or too long a path, there is no folder. */
static void expand_home(const char *home, char folder[SETTING_TEXT_SIZE])
{
    if (folder[0] != '~')
        return;
    size_t home_size = home ? strlen(home) : 0;
    size_t rest_size = strlen(folder + 1) + 1;
    if (!home || home_size + rest_size > SETTING_TEXT_SIZE) {
        folder[0] = '\0';
        return;
    }
    memmove(folder + home_size, folder + 1, rest_size);
    memcpy(folder, home, home_size);
}

static void set_value(SettingsSources *sources, const Setting *setting, const char *value, const char *origin)
{
    Buffer cause = {0};
    setting_parse(setting, value, &sources->from_files, &cause);
    buffer_release(&cause);
    buffer_set(&sources->origins[setting - SETTINGS], bytes_of(origin));
}

static void set_built_ins(SettingsSources *sources)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        set_value(sources, &SETTINGS[i], SETTINGS[i].built_in, "built-in");
    if (sources->in_batch_job)
        set_value(sources, &SETTINGS[SETTING_IDLE_EXIT], "2m", "built-in, inside a batch job");
    if (sources->user == 0)
        set_value(sources, &SETTINGS[SETTING_CACHE], "no", "built-in, for root");
    sources->from_files.written = 0;
    sources->from_files.exempt = false;
    if (!sources->built_in_limits)
        return;
    /* The site wants limits, so a slip in its file must not lift them all. */
    static const char ORIGIN[] = "built-in, as the site's file is broken";
    set_value(sources, &SETTINGS[SETTING_MIN_INTERVAL], SETTINGS[SETTING_INTERVAL].built_in, ORIGIN);
    set_value(sources, &SETTINGS[SETTING_MAX_RATE], SETTINGS[SETTING_RATE].built_in, ORIGIN);
    set_value(sources, &SETTINGS[SETTING_MAX_BURST], SETTINGS[SETTING_BURST].built_in, ORIGIN);
}

/* Root acts on what it reads, so a `cache = yes` that the site wrote for everybody does not count for it. */
static void set_cache(SettingsSources *sources, const Entry *entry, const char *origin)
{
    Settings *settings = &sources->from_files;
    set_value(sources, entry->setting, entry->value, origin);
    settings->exempt = entry->section >= SECTION_LIMITS && !settings->cache;
    if (sources->user == 0 && settings->cache && entry->section != SECTION_USER)
        set_value(sources, entry->setting, "no", "built-in, for root");
}

static void set_section(SettingsSources *sources, const Source *source, SectionKind section)
{
    for (size_t i = 0; i < source->entries.count; i++) {
        const Entry *entry = &source->entries.items[i];
        if (entry->section != section || !entry_covers(entry, sources->user))
            continue;
        Buffer origin = {0};
        buffer_printf(&origin, "%s:%u", source->path, entry->line);
        if (section >= SECTION_GROUP)
            buffer_printf(&origin, " [%s %s]", section == SECTION_USER ? "user" : "group", entry->whom);
        if (source == &sources->site && entry->setting == &SETTINGS[SETTING_CACHE])
            set_cache(sources, entry, origin.data);
        else
            set_value(sources, entry->setting, entry->value, origin.data);
        buffer_release(&origin);
    }
}

/* Adds `note` to the origin of each value that `after` has changed. */
static void note_changes(const Settings *before, const Settings *after, Buffer origins[SETTING_COUNT],
                         const char *note)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        Buffer was = {0};
        Buffer is = {0};
        setting_show(&SETTINGS[i], before, &was);
        setting_show(&SETTINGS[i], after, &is);
        if (!bytes_equal(buffer_bytes(&was), buffer_bytes(&is)))
            buffer_printf(&origins[i], is_for_users(&SETTINGS[i]) ? "; %s from %s" : "; %s", note,
                          buffer_text(&was));
        buffer_release(&was);
        buffer_release(&is);
    }
}

static void combine_files(SettingsSources *sources)
{
    set_built_ins(sources);
    sources->from_files.site_file_is_broken = sources->site.problems.count > 0;
    for (SectionKind section = SECTION_DEFAULTS; section <= SECTION_USER; section++)
        set_section(sources, &sources->site, section);
    Settings written = sources->from_files;
    policy_complete(&sources->from_files);
    note_changes(&written, &sources->from_files, sources->origins, "follows from the site's other values");
    set_section(sources, &sources->own, SECTION_DEFAULTS);
}

static bool has_changed(Source *source)
{
    struct stat file = {0};
    if (!source->path || stat(source->path, &file) != 0)
        file = (struct stat){0};
    const int64_t facts[] = {(int64_t)file.st_ino, file.st_size,        file.st_mode,
                             file.st_uid,          file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    uint64_t before = source->stamp;
    source->stamp = bytes_hash((Bytes){(const char *)facts, sizeof facts}, 0);
    return source->path && source->stamp != before;
}

static void read_site_file(SettingsSources *sources)
{
    Source *site = &sources->site;
    Entries entries = {0};
    words_release(&site->problems);
    FileVerdict verdict =
        settings_file_read(site->path, FILE_OF_SITE, sources->site_owner, &entries, &site->problems);
    if (verdict == FILE_GOOD || verdict == FILE_ABSENT) {
        entries_release(&site->entries);
        site->entries = entries;
        sources->site_was_good = verdict == FILE_GOOD;
    } else {
        entries_release(&entries);
    }
    sources->built_in_limits = verdict == FILE_BROKEN && !sources->site_was_good;
}

static void log_problems(const Words *problems)
{
    for (size_t i = 0; i < problems->count; i++)
        log_line("settings: %s", problems->items[i]);
}

static void read_changed_files(SettingsSources *sources)
{
    sources->looked = clock_now();
    bool site_changed = has_changed(&sources->site);
    if (site_changed) {
        read_site_file(sources);
        log_problems(&sources->site.problems);
        if (sources->site.problems.count && (sources->site_was_good || sources->built_in_limits))
            log_line("settings: %s is not used; the %s limits hold", sources->site.path,
                     sources->site_was_good ? "last good" : "built-in");
    }
    Source *own = &sources->own;
    bool own_changed = has_changed(own);
    if (own_changed) {
        entries_release(&own->entries);
        words_release(&own->problems);
        settings_file_read(own->path, FILE_OF_USER, sources->user == 0 ? 0 : ANY_OWNER, &own->entries,
                           &own->problems);
        log_problems(&own->problems);
    }
    if (site_changed || own_changed)
        combine_files(sources);
}

SettingsSources *settings_open_at(const char *site_path, uid_t site_owner, uid_t user,
                                  const char *const *environment)
{
    SettingsSources *sources = allocate(sizeof *sources);
    sources->site.path = duplicate(site_path);
    sources->site_owner = site_owner;
    sources->user = user;
    sources->began_as_another = user == 0 && is_of_another_user(environment);
    sources->home = find_home(trusted_start(sources, environment), user);
    sources->own.path = own_file_path(trusted_start(sources, environment), sources->home);
    sources->in_batch_job = is_batch_job(environment);
    read_changed_files(sources);
    return sources;
}

SettingsSources *settings_open(const char *const *environment)
{
    return settings_open_at(SITE_FILE, 0, geteuid(), environment);
}

void settings_reload(SettingsSources *sources)
{
    if (clock_now() - sources->looked >= SECOND)
        read_changed_files(sources);
}

static void log_once(SettingsSources *sources, const char *problem)
{
    uint64_t hash = bytes_hash(bytes_of(problem), 0);
    for (size_t i = 0; i < REMEMBERED_PROBLEMS; i++)
        if (sources->logged[i] == hash)
            return;
    sources->logged[sources->logged_count++ % REMEMBERED_PROBLEMS] = hash;
    log_line("settings: %s", problem);
}

void settings_resolve(SettingsSources *sources, const char *const *environment, const char *const *stronger,
                      Settings *settings)
{
    Words problems = {0};
    *settings = sources->from_files;
    variables_apply(trusted_start(sources, environment), settings, NULL, &problems);
    variables_apply(trusted(sources, stronger), settings, NULL, &problems);
    expand_home(sources->home, settings->shared_dir);
    policy_enforce(settings);
    policy_lift_for_trial(settings);
    for (size_t i = 0; i < problems.count; i++)
        log_once(sources, problems.items[i]);
    words_release(&problems);
}

void settings_explain(SettingsSources *sources, const char *const *environment, Settings *settings,
                      Buffer origins[SETTING_COUNT])
{
    Words problems = {0};
    Settings asked = sources->from_files;
    for (size_t i = 0; i < SETTING_COUNT; i++)
        buffer_set(&origins[i], buffer_bytes(&sources->origins[i]));
    variables_apply(trusted_start(sources, environment), &asked, origins, &problems);
    expand_home(sources->home, asked.shared_dir);
    words_release(&problems);
    *settings = asked;
    policy_enforce(settings);
    note_changes(&asked, settings, origins, "limited");
    if (!settings->one_budget)
        return;
    buffer_set(&origins[SETTING_PASS_RATE], bytes_of("as rate: no pass_* is set, so there is one budget"));
    buffer_set(&origins[SETTING_PASS_BURST], bytes_of("as burst"));
}

void settings_problems(SettingsSources *sources, const char *const *environment, Words *problems)
{
    Settings scratch = sources->from_files;
    words_add_all(problems, &sources->site.problems);
    words_add_all(problems, &sources->own.problems);
    variables_apply(environment, &scratch, NULL, problems);
    variables_check_spelling(environment, problems);
}

static void source_release(Source *source)
{
    free(source->path);
    entries_release(&source->entries);
    words_release(&source->problems);
}

void settings_close(SettingsSources *sources)
{
    if (!sources)
        return;
    source_release(&sources->site);
    source_release(&sources->own);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        buffer_release(&sources->origins[i]);
    free(sources->home);
    free(sources);
}
