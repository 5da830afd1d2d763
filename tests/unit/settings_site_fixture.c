#include "tests/unit/settings_site_fixture.h"

#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/qshield-test-XXXXXX";
static Moment present = HOUR;
static SettingsSources *sources;
static Words lent;

static const char *lend(char *text)
{
    words_adopt(&lent, text);
    return text;
}

static Moment read_present(void)
{
    return present;
}

void pass_time(Duration duration)
{
    present += duration;
}

void scratch_begin(void)
{
    umask(022);
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("qshield", 0755) == 0);
    clock_inject(read_present, pass_time);
}

void scratch_end(void)
{
    clock_inject(NULL, NULL);
    settings_close(sources);
    words_release(&lent);
    must_run(ARGV("rm", "-rf", folder));
}

const char *scratch_path(const char *name)
{
    return lend(formatted("%s/%s", folder, name));
}

/* By a rename, as two writes in one tick of the file system's clock may look alike. */
void scratch_write(const char *name, const char *text)
{
    FILE *file = fopen("next", "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0 && rename("next", name) == 0);
}

SettingsSources *open_files(const char *site, const char *own)
{
    if (site)
        scratch_write("site.conf", site);
    if (own)
        scratch_write("qshield/config", own);
    settings_close(sources);
    sources = settings_open_at("site.conf", geteuid(), geteuid(),
                               ARGV(lend(formatted("XDG_CONFIG_HOME=%s", folder))));
    return sources;
}

void edit_site(const char *text)
{
    if (text)
        scratch_write("site.conf", text);
    pass_time(2 * SECOND);
    settings_reload(sources);
}

Settings resolved(const char *const *variables)
{
    Settings settings;
    settings_resolve(sources, variables, NULL, &settings);
    return settings;
}

const char *problems_with(const char *const *variables)
{
    Words problems = {0};
    Buffer text = {0};
    settings_problems(sources, variables, &problems);
    for (size_t i = 0; i < problems.count; i++) {
        Bytes problem = bytes_of(problems.items[i]);
        bytes_take_prefix(&problem, scratch_path("qshield/"));
        buffer_printf(&text, "%.*s\n", BYTES_ARG(problem));
    }
    words_release(&problems);
    return text.data ? lend(text.data) : "";
}
