#include "common/memory.h"
#include "proxy/settings/settings.h"
#include "tests/site/world.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

static Settings reloaded(SettingsSources *sources)
{
    Settings settings;
    settings_apply(sources, settings_read_changes(sources));
    settings_resolve(sources, NULL, NULL, &settings);
    return settings;
}

/* The home is covered by a FUSE file system whose server never answers. */
Test(hung_home, keeps_the_last_values_and_lets_the_sites_edits_through, .timeout = 90)
{
    world_isolate();
    cr_assert(mount("none", "/mnt", "tmpfs", 0, NULL) == 0 && chdir("/mnt") == 0);
    must_run(ARGV("sh", "-ec", "umask 022; mkdir -p home/qshield; echo 'burst = 7' >home/qshield/config"));
    SettingsSources *sources = settings_open_at("site.conf", 0, 1, ARGV("XDG_CONFIG_HOME=/mnt/home"));
    int server = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    char *options = formatted("fd=%d,rootmode=40000,user_id=0,group_id=0", server);
    if (server < 0 || mount("hung", "home", "fuse", 0, options) != 0)
        cr_skip_test("there is no FUSE here");
    free(options);

    must_run(ARGV("sh", "-ec", "umask 022; printf '[limits]\\nmax_rate = 6\\n' >site.conf"));
    for (int i = 0; i < 200; i++) {
        Settings settings = reloaded(sources);
        cr_assert(settings.burst == 7 && settings.max_rate == 6);
    }

    cr_assert(umount2("home", MNT_DETACH) == 0 && close(server) == 0);
    must_run(ARGV("sh", "-ec", "echo 'burst = 12' >home/qshield/config"));
    WAIT_UNTIL(reloaded(sources).burst == 12);
    cr_expect_eq(reloaded(sources).burst, 12);
    settings_close(sources);
}
