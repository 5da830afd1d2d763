#include "common/memory.h"
#include "proxy/site/census.h"
#include "proxy/usage/usage.h"
#include "tests/support/random.h"
#include "tests/unit/settings_site_fixture.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static char directory[32];
static char file[64];
static int syslog_fd;

static void begin(void)
{
    scratch_begin();
    snprintf(directory, sizeof directory, "qshield-%u", (unsigned)geteuid());
    snprintf(file, sizeof file, "%s/" USAGE_FILE, directory);
    struct sockaddr_un address = {AF_UNIX, "syslog"};
    syslog_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    cr_assert_eq(bind(syslog_fd, (struct sockaddr *)&address, sizeof address), 0);
}

TestSuite(site_usage, .init = begin, .fini = scratch_end);

static Usage *open_usage(void)
{
    return usage_open_at(scratch_path(directory), "syslog");
}

/* Empty if there is none. */
static const char *next_syslog_line(void)
{
    static char line[512];
    ssize_t size = recv(syslog_fd, line, sizeof line - 1, 0);
    line[size > 0 ? size : 0] = '\0';
    return line;
}

static size_t users_found(void)
{
    Census census = census_take(ARGV("."));
    size_t count = census.count;
    census_release(&census);
    return count;
}

static UsageRecord own_record(void)
{
    Census census = census_take(ARGV("."));
    cr_assert_eq(census.count, 1);
    UsageRecord record = census.users[0].record;
    census_release(&census);
    return record;
}

static void one_call_by(const char *program)
{
    Usage *usage = open_usage();
    usage_note_call(usage, "qstat", program, SECOND);
    usage_close(usage);
}

Test(site_usage, totals_add_up_over_restarts_and_processes)
{
    Usage *other = open_usage();
    usage_note_call(other, "qacct", "java", 0);
    usage_note_real_commands(other, "qstat", NULL, 2);
    one_call_by("snakemake");
    one_call_by("snakemake");
    usage_close(other);

    UsageRecord record = own_record();
    cr_expect(record.counts[USAGE_CALLS] == 3 && record.counts[USAGE_REAL_COMMANDS] == 2);
    cr_expect_eq(record.counts[USAGE_WAITED], 2 * SECOND);
    cr_expect_str_eq(tally_top(&record.commands), "qstat");
    cr_expect_str_eq(tally_top(&record.programs), "snakemake");
}

Test(site_usage, a_frequent_name_outlasts_many_rare_ones)
{
    Tally tally = {0};
    for (int i = 0; i < 5000; i++) {
        char name[16];
        snprintf(name, sizeof name, "job%d", i);
        tally_add(&tally, i > 100 && i % 5 == 0 ? "toil" : name, 1);
    }
    cr_expect_str_eq(tally_top(&tally), "toil");
}

Test(site_usage, one_summary_follows_activity_and_then_nothing_is_due)
{
    Usage *usage = open_usage();
    cr_expect_eq(usage_tick(usage), MOMENT_NEVER_DUE);
    usage_note_call(usage, "qstat", "a b\n\"", 1500 * MILLISECOND);
    Moment due = usage_tick(usage);
    cr_expect_str_empty(next_syslog_line());
    pass_time(due - clock_now() + SECOND);
    cr_expect_eq(usage_tick(usage), MOMENT_NEVER_DUE);
    cr_expect(strstr(next_syslog_line(), " calls=1 real_commands=0 waited=1.5s throttled=0 bypassed=0 "
                                         "bypass_refused=0 top_command=qstat top_program=a?b??"));
    usage_close(usage);
    cr_expect_str_empty(next_syslog_line());
}

Test(site_usage, syslog_gets_a_line_a_minute_however_many_processes_ask)
{
    for (int second = 0; second < 90; second++, pass_time(SECOND)) {
        Usage *usage = open_usage();
        usage_note_throttled(usage, "qstat", 2 * SECOND);
        usage_note_bypass(usage, "qhost", true);
        usage_close(usage);
    }
    for (int minute = 0; minute < 2; minute++) {
        cr_expect(strstr(next_syslog_line(), "command=qstat waited=2.0s"));
        cr_expect(strstr(next_syslog_line(), "event=bypassed user="));
        cr_expect(strstr(next_syslog_line(), "event=summary"));
    }
    cr_expect_str_empty(next_syslog_line());
    cr_expect_eq(own_record().counts[USAGE_THROTTLED], 90);
}

Test(site_usage, a_broken_site_file_is_a_warning_every_ten_minutes)
{
    Usage *usage = open_usage();
    for (int minute = 0; minute < 15; minute++, pass_time(MINUTE)) {
        usage_note_call(usage, "qstat", "sh", 0);
        usage_note_site_faults(usage, "qstat", &(Settings){.site_file_is_broken = minute > 2});
        usage_tick(usage);
        const char *line = next_syslog_line();
        bool warns = strstr(line, "<12>") == line && strstr(line, "event=site_file_broken user=");
        cr_expect_eq(warns, minute == 3 || minute == 13, "minute %d: %s", minute, line);
    }
    usage_close(usage);
}

Test(site_usage, neither_a_deaf_syslog_nor_a_held_lock_blocks, .timeout = 60)
{
    Usage *usage = open_usage();
    for (int i = 0; i < 2000; i++, pass_time(2 * MINUTE)) {
        usage_note_bypass(usage, "qstat", false);
        usage_tick(usage);
    }
    int holder = open(file, O_RDONLY);
    cr_assert_eq(flock(holder, LOCK_EX), 0);
    usage_note_bypass(usage, "qstat", false);
    cr_expect_lt(usage_tick(usage), clock_now() + SECOND);
    cr_expect_eq(own_record().counts[USAGE_BYPASS_REFUSED], 2000);
    close(holder);
    usage_close(usage);
    cr_expect_eq(own_record().counts[USAGE_BYPASS_REFUSED], 2001);
}

Test(site_usage, the_report_passes_over_what_is_not_a_users_own_record, .timeout = 60)
{
    one_call_by("sh");
    cr_assert_eq(rename(directory, "qshield-4242"), 0);
    cr_expect_eq(users_found(), 0, "a directory under another's name");
    cr_assert_eq(symlink("qshield-4242", directory), 0);
    cr_expect_eq(users_found(), 0, "a link for a directory");
    cr_assert(unlink(directory) == 0 && mkdir(directory, 0700) == 0);
    cr_assert_eq(symlink("../qshield-4242/" USAGE_FILE, file), 0);
    cr_expect_eq(users_found(), 0, "a link for a file");
    cr_assert(unlink(file) == 0 && mkfifo(file, 0600) == 0);
    cr_expect_eq(users_found(), 0, "a pipe");
    scratch_write(file, "");
    cr_assert_eq(truncate(file, (off_t)1 << 36), 0);
    cr_expect_eq(users_found(), 0, "a huge file");
    one_call_by("sh");
    cr_expect_eq(own_record().counts[USAGE_CALLS], 1, "a damaged file starts again");
}

static void write_random_record(Random *random)
{
    UsageRecord record;
    for (size_t i = 0; i < sizeof record; i++)
        ((unsigned char *)&record)[i] = (unsigned char)random_below(random, 256);
    int fd = open(file, O_WRONLY);
    cr_assert(usage_record_write(fd, &record));
    close(fd);
}

static size_t count_of(const Buffer *text, char wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < text->size; i++)
        count += text->data[i] == wanted;
    return count;
}

Test(site_usage, random_bytes_in_a_record_stay_text_in_every_format)
{
    one_call_by("sh");
    Random random = {5};
    for (int round = 0; round < 200; round++) {
        write_random_record(&random);
        Census census = census_take(ARGV("."));
        Buffer texts[3] = {0};
        census_as_table(&census, &texts[0]);
        census_as_json(&census, &texts[1]);
        census_as_prometheus(&census, &texts[2]);
        cr_assert(count_of(&texts[0], '\n') == 2 && count_of(&texts[0], '\033') == 0);
        json_t *report = json_loads(texts[1].data, 0, NULL);
        cr_assert_eq(json_object_size(json_array_get(json_object_get(report, "users"), 0)), 10);
        cr_assert(count_of(&texts[2], '\n') == 21 && count_of(&texts[2], '"') == 32);
        json_decref(report);
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            buffer_release(&texts[i]);
        census_release(&census);
    }
}
