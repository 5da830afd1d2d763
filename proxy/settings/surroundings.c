#include "proxy/settings/surroundings.h"

#include "common/memory.h"
#include "common/words.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>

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

Surroundings surroundings_of(uid_t user, const char *const *environment)
{
    Surroundings surroundings = {.user = user, .in_batch_job = is_batch_job(environment)};
    surroundings.is_borrowed = user == 0 && is_of_another_user(environment);
    if (surroundings.is_borrowed)
        environment = NULL;
    surroundings.home = find_home(environment, user);
    surroundings.own_file = own_file_path(environment, surroundings.home);
    return surroundings;
}

void surroundings_release(Surroundings *surroundings)
{
    free(surroundings->home);
    free(surroundings->own_file);
}

const char *const *trusted_environment(const Surroundings *surroundings, const char *const *environment)
{
    return surroundings->user == 0 && came_through_sudo(environment) ? NULL : environment;
}

void expand_home(const Surroundings *surroundings, char folder[SETTING_TEXT_SIZE])
{
    if (folder[0] != '~')
        return;
    const char *home = surroundings->home;
    size_t home_size = home ? strlen(home) : 0;
    size_t rest_size = strlen(folder + 1) + 1;
    if (!home || home_size + rest_size > SETTING_TEXT_SIZE) {
        folder[0] = '\0';
        return;
    }
    memmove(folder + home_size, folder + 1, rest_size);
    memcpy(folder, home, home_size);
}
