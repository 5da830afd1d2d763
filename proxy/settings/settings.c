#include "proxy/settings/settings.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/settings/policy.h"
#include "proxy/settings/source.h"
#include "proxy/settings/surroundings.h"
#include "proxy/settings/variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REMEMBERED_PROBLEMS = 64 };

/* Both files as read at one time. Nothing changes it afterwards, so two threads can read it. */
struct SettingsUpdate {
    uid_t user;
    Source site;
    Source own;
    bool site_was_good; /* else a broken file has no last good limits to keep */
    bool built_in_limits;
    Settings combined;
    Buffer origins[SETTING_COUNT];
};

typedef SettingsUpdate Files;

struct SettingsSources {
    char *site_path;
    uid_t site_owner;
    Surroundings surroundings;
    Files *files;
    Moment looked;
    uint64_t logged[REMEMBERED_PROBLEMS];
    size_t logged_count;
};

static void set_value(Files *files, const Setting *setting, const char *value, const char *origin)
{
    Buffer cause = {0};
    setting_parse(setting, value, &files->combined, &cause);
    buffer_release(&cause);
    buffer_set(&files->origins[setting - SETTINGS], bytes_of(origin));
}

static void set_built_ins(Files *files, bool in_batch_job)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        set_value(files, &SETTINGS[i], SETTINGS[i].built_in, "built-in");
    if (in_batch_job)
        set_value(files, &SETTINGS[SETTING_IDLE_EXIT], "2m", "built-in, inside a batch job");
    if (files->user == 0)
        set_value(files, &SETTINGS[SETTING_CACHE], "no", "built-in, for root");
    files->combined.written = 0;
    files->combined.exempt = false;
    if (!files->built_in_limits)
        return;
    /* The site wants limits, so a slip in its file must not lift them all. */
    static const char ORIGIN[] = "built-in, as the site's file is broken";
    set_value(files, &SETTINGS[SETTING_MIN_INTERVAL], SETTINGS[SETTING_INTERVAL].built_in, ORIGIN);
    set_value(files, &SETTINGS[SETTING_MAX_RATE], SETTINGS[SETTING_RATE].built_in, ORIGIN);
    set_value(files, &SETTINGS[SETTING_MAX_BURST], SETTINGS[SETTING_BURST].built_in, ORIGIN);
}

/* Root acts on what it reads, so a `cache = yes` that the site wrote for everybody does not count for it. */
static void set_cache(Files *files, const Entry *entry, const char *origin)
{
    Settings *settings = &files->combined;
    set_value(files, entry->setting, entry->value, origin);
    settings->exempt = entry->section >= SECTION_LIMITS && !settings->cache;
    if (files->user == 0 && settings->cache && entry->section != SECTION_USER)
        set_value(files, entry->setting, "no", "built-in, for root");
}

static void set_section(Files *files, const Source *source, SectionKind section)
{
    for (size_t i = 0; i < source->entries.count; i++) {
        const Entry *entry = &source->entries.items[i];
        if (entry->section != section || !entry_covers(entry, files->user))
            continue;
        Buffer origin = {0};
        buffer_printf(&origin, "%s:%u", source->path, entry->line);
        if (section >= SECTION_GROUP)
            buffer_printf(&origin, " [%s %s]", section == SECTION_USER ? "user" : "group", entry->whom);
        if (source == &files->site && entry->setting == &SETTINGS[SETTING_CACHE])
            set_cache(files, entry, origin.data);
        else
            set_value(files, entry->setting, entry->value, origin.data);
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

static void combine_files(Files *files, bool in_batch_job)
{
    set_built_ins(files, in_batch_job);
    files->combined.site_file_is_broken = files->site.problems.count > 0;
    for (SectionKind section = SECTION_DEFAULTS; section <= SECTION_USER; section++)
        set_section(files, &files->site, section);
    Settings written = files->combined;
    policy_complete(&files->combined);
    note_changes(&written, &files->combined, files->origins, "follows from the site's other values");
    set_section(files, &files->own, SECTION_DEFAULTS);
}

/* A slip elsewhere in the file must not end a trial, or bring the cache back. */
static bool is_switch(const Entry *entry)
{
    return entry->setting == &SETTINGS[SETTING_ENFORCE] || entry->setting == &SETTINGS[SETTING_CACHE];
}

static void read_site_file(Files *files, const Files *before, uid_t owner)
{
    Source *site = &files->site;
    FileVerdict verdict =
        settings_file_read(site->path, FILE_OF_SITE, owner, &site->entries, &site->problems);
    bool is_faulty = verdict == FILE_BROKEN || verdict == FILE_UNTRUSTED;
    files->site_was_good = is_faulty ? before->site_was_good : verdict == FILE_GOOD;
    files->built_in_limits = verdict == FILE_BROKEN && !files->site_was_good;
    if (files->built_in_limits) {
        entries_keep(&site->entries, is_switch);
    } else if (is_faulty) {
        entries_release(&site->entries);
        entries_copy(&site->entries, &before->site.entries);
    }
}

static void log_new_problems(const Source *source, const Source *before)
{
    for (size_t i = 0; i < source->problems.count && source->stamp != before->stamp; i++)
        log_line("settings: %s", source->problems.items[i]);
}

SettingsUpdate *settings_read_changes(const SettingsSources *sources)
{
    const Files *before = sources->files;
    const Surroundings *surroundings = &sources->surroundings;
    Source site = {.path = sources->site_path, .stamp = file_stamp(sources->site_path)};
    Source own =
        own_source_read(surroundings->own_file, surroundings->user == 0 ? 0 : ANY_OWNER, &before->own);
    if (site.stamp == before->site.stamp && own.stamp == before->own.stamp) {
        source_release(&own);
        return NULL;
    }

    Files *files = allocate(sizeof *files);
    *files = (Files){.user = surroundings->user, .site = site, .own = own};
    read_site_file(files, before, sources->site_owner);
    log_new_problems(&files->site, &before->site);
    if (site.stamp != before->site.stamp && files->site.problems.count &&
        (files->site_was_good || files->built_in_limits))
        log_line("settings: %s is not used; the %s limits hold", site.path,
                 files->site_was_good ? "last good" : "built-in");
    log_new_problems(&files->own, &before->own);
    combine_files(files, surroundings->in_batch_job);
    return files;
}

static void files_release(Files *files)
{
    source_release(&files->site);
    source_release(&files->own);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        buffer_release(&files->origins[i]);
    free(files);
}

void settings_apply(SettingsSources *sources, SettingsUpdate *update)
{
    sources->looked = clock_now();
    if (!update)
        return;
    files_release(sources->files);
    sources->files = update;
}

SettingsSources *settings_open_at(const char *site_path, uid_t site_owner, uid_t user,
                                  const char *const *environment)
{
    SettingsSources *sources = allocate(sizeof *sources);
    sources->site_path = duplicate(site_path);
    sources->site_owner = site_owner;
    sources->surroundings = surroundings_of(user, environment);
    sources->files = allocate(sizeof *sources->files);
    settings_apply(sources, settings_read_changes(sources));
    return sources;
}

SettingsSources *settings_open(const char *const *environment)
{
    return settings_open_at(SITE_FILE, 0, geteuid(), environment);
}

void settings_reload(SettingsSources *sources)
{
    if (clock_now() - sources->looked >= SECOND)
        settings_apply(sources, settings_read_changes(sources));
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

static const char *const *trusted_start(const SettingsSources *sources, const char *const *environment)
{
    return sources->surroundings.is_borrowed ? NULL
                                             : trusted_environment(&sources->surroundings, environment);
}

void settings_resolve(SettingsSources *sources, const char *const *environment, const char *const *stronger,
                      Settings *settings)
{
    Words problems = {0};
    *settings = sources->files->combined;
    variables_apply(trusted_start(sources, environment), settings, NULL, &problems);
    variables_apply(trusted_environment(&sources->surroundings, stronger), settings, NULL, &problems);
    expand_home(&sources->surroundings, settings->shared_dir);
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
    Settings asked = sources->files->combined;
    for (size_t i = 0; i < SETTING_COUNT; i++)
        buffer_set(&origins[i], buffer_bytes(&sources->files->origins[i]));
    variables_apply(trusted_start(sources, environment), &asked, origins, &problems);
    expand_home(&sources->surroundings, asked.shared_dir);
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
    Settings scratch = sources->files->combined;
    words_add_all(problems, &sources->files->site.problems);
    words_add_all(problems, &sources->files->own.problems);
    variables_apply(environment, &scratch, NULL, problems);
    variables_check_spelling(environment, problems);
}

void settings_close(SettingsSources *sources)
{
    if (!sources)
        return;
    files_release(sources->files);
    surroundings_release(&sources->surroundings);
    free(sources->site_path);
    free(sources);
}
