#include "proxy/settings/check.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/settings/file.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static bool is_the_site_file(const char *path)
{
    struct stat file;
    struct stat site;
    return stat(path, &file) == 0 && stat(SITE_FILE, &site) == 0 && file.st_dev == site.st_dev &&
           file.st_ino == site.st_ino;
}

/* Root reads the file through any folder, so nothing else would tell the admin. */
static void check_folders(const char *path, Words *errors, Words *warnings)
{
    char *folder = duplicate(path);
    struct stat found;
    for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
        *slash = '\0';
        if (stat(folder, &found) != 0)
            break;
        if (!(found.st_mode & S_IXOTH))
            words_adopt(
                errors,
                formatted("%s: proxies run as their users, who cannot enter it; give it mode 0755", folder));
        if (found.st_uid != 0 || (found.st_mode & (S_IWGRP | S_IWOTH)))
            words_adopt(warnings,
                        formatted("%s: others than root can remove the site's file from it", folder));
    }
    free(folder);
}

static void check_way_to_site_file(Words *errors, Words *warnings)
{
    check_folders(SITE_FILE, errors, warnings);
    char *target = realpath(SITE_FILE, NULL);
    if (target && strcmp(target, SITE_FILE) != 0)
        check_folders(target, errors, warnings);
    free(target);
}

static void check_access(const char *path, bool is_live, Words *errors, Words *warnings)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return;
    if (!is_live && (file.st_uid != 0 || (file.st_mode & (S_IWGRP | S_IWOTH))))
        words_adopt(warnings, formatted("%s: as " SITE_FILE " it must be root's, with mode 0644", path));
    if (!(file.st_mode & S_IROTH))
        words_adopt(is_live ? errors : warnings,
                    formatted("%s: proxies run as their users, who cannot read it; give it mode 0644", path));
}

static const Entry *find_entry(const Entries *entries, SettingId id)
{
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].setting == &SETTINGS[id])
            return &entries->items[i];
    return NULL;
}

static void check_pair(const char *path, const Entries *entries, SettingId id, SettingId needed,
                       const char *consequence, Words *warnings)
{
    const Entry *entry = find_entry(entries, id);
    if (entry && !find_entry(entries, needed))
        words_adopt(warnings, formatted("%s:%u: without %s, %s %s", path, entry->line, SETTINGS[needed].name,
                                        SETTINGS[id].name, consequence));
}

/* Empty for `none`. */
static const char *account_in(const Entry *entry)
{
    Settings parsed = {0};
    Buffer cause = {0};
    setting_parse(entry->setting, entry->value, &parsed, &cause);
    buffer_release(&cause);
    return parsed.service.user[0] ? entry->value : "";
}

static void check_names(const char *path, const Entries *entries, Words *warnings)
{
    for (size_t i = 0; i < entries->count; i++) {
        const Entry *entry = &entries->items[i];
        bool is_group = entry->section == SECTION_GROUP;
        const char *name =
            entry->setting == &SETTINGS[SETTING_SERVICE_USER] ? account_in(entry) : entry->whom;
        if (!name[0] || (is_group ? !!getgrnam(name) : !!getpwnam(name)))
            continue;
        Buffer warning = {0};
        buffer_printf(&warning, "%s:%u: this host knows no %s \"", path, entry->line,
                      is_group ? "group" : "user");
        add_printable(&warning, bytes_of(name));
        buffer_add_char(&warning, '"');
        words_adopt(warnings, warning.data);
    }
}

static void check_shared_dir(const char *path, const Entries *entries, Words *warnings)
{
    const Entry *entry = find_entry(entries, SETTING_SHARED_DIR);
    if (entry && entry->value[0] == '/')
        words_adopt(warnings, formatted("%s:%u: each user needs a shared_dir of their own; begin it with ~/",
                                        path, entry->line));
}

void settings_check(const char *path, const char *redis_lack, Words *errors, Words *warnings)
{
    bool is_live = is_the_site_file(path);
    FileRole role = !is_live && strcmp(basename(path), "config") == 0 ? FILE_OF_USER : FILE_OF_SITE;
    Entries entries = {0};
    if (settings_file_read(path, role, is_live ? 0 : ANY_OWNER, &entries, errors) == FILE_ABSENT)
        words_adopt(errors, formatted("%s: cannot open it: no such file", path));
    if (role == FILE_OF_SITE)
        check_access(path, is_live, errors, warnings);
    if (is_live)
        check_way_to_site_file(errors, warnings);
    const Entry *server = find_entry(&entries, SETTING_SHARED_BUDGET);
    if (server && strcasecmp(server->value, BUDGET_OF_SERVICE) == 0)
        check_pair(path, &entries, SETTING_SHARED_BUDGET, SETTING_SERVICE_USER, "finds no service", warnings);
    if (server && redis_lack)
        words_adopt(warnings, formatted("%s:%u: %s", path, server->line, redis_lack));
    check_names(path, &entries, warnings);
    check_pair(path, &entries, SETTING_SITE_RATE, SETTING_SHARED_BUDGET, "has no effect", warnings);
    check_pair(path, &entries, SETTING_MAX_BURST, SETTING_MAX_RATE, "bounds no rate", warnings);
    check_pair(path, &entries, SETTING_MAX_SUBMIT_BURST, SETTING_MAX_SUBMIT_RATE, "has no effect", warnings);
    if (role == FILE_OF_SITE)
        check_shared_dir(path, &entries, warnings);
    check_pair(path, &entries, SETTING_MIN_INTERVAL, SETTING_MAX_RATE,
               "does not bound calls that the cache cannot answer", warnings);
    entries_release(&entries);
}
