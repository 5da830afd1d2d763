#include "common/memory.h"
#include "proxy/site/report_formats.h"
#include "proxy/usage/usage.h"
#include "tests/support/random.h"
#include "tests/unit/settings_site_fixture.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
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
    UsageReport report = usage_report_read(ARGV("."));
    size_t count = report.count;
    usage_report_release(&report);
    return count;
}

static UsageRecord own_record(void)
{
    UsageReport report = usage_report_read(ARGV("."));
    cr_assert_eq(report.count, 1);
    UsageRecord record = report.users[0].record;
    usage_report_release(&report);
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
    usage_note_real_commands(other, "qstat", "snakemake", 2);
    one_call_by("snakemake");
    one_call_by("snakemake");
    usage_close(other);

    UsageRecord record = own_record();
    cr_expect(record.counts[USAGE_CALLS] == 3 && record.counts[USAGE_REAL_COMMANDS] == 2);
    cr_expect_eq(record.counts[USAGE_WAITED], 2 * SECOND);
    cr_expect_str_eq(usage_record_top(&record).command, "qstat");
    cr_expect_str_eq(usage_record_top(&record).program, "snakemake");
}

static void add_program(void *text, const ProgramUsage *row)
{
    buffer_printf(text, "%s %s %u %u %g\n", row->program, row->command, (unsigned)row->calls,
                  (unsigned)row->real_commands, in_seconds(row->waited));
}

Test(site_usage, the_program_that_costs_real_commands_is_blamed_not_the_one_that_calls_most)
{
    Usage *usage = open_usage();
    for (int i = 0; i < 300; i++) {
        usage_note_call(usage, "sinfo", "watch", 10 * MILLISECOND);
        usage_note_call(usage, i % 3 ? "sacct" : "squeue", "python3", 0);
        usage_note_real_commands(usage, "squeue", "python3", i % 3 == 0);
    }
    usage_note_real_commands(usage, "sinfo", "watch", 4);
    usage_close(usage);

    usage = open_usage();
    usage_note_call(usage, "sinfo", "watch", SECOND);
    usage_note_real_commands(usage, NULL, NULL, 1);
    Buffer text = {0};
    usage_each_program(usage, add_program, &text);
    cr_expect_str_eq(buffer_text(&text), "python3 squeue 300 100 0\nwatch sinfo 301 4 4\nother  0 1 0\n");
    usage_close(usage);
    buffer_release(&text);
}

Test(site_usage, a_heavy_program_outlasts_many_rare_ones_and_the_rows_add_up)
{
    UsageRecord record = {0};
    for (int i = 0; i < 5000; i++) {
        char name[16];
        snprintf(name, sizeof name, "job%d", i);
        usage_record_count(&record, "qstat", i >= 100 && i % 5 == 0 ? "toil" : name, (uint64_t[]){1, 1, 0});
    }
    ProgramRanking ranking = usage_record_programs(&record);
    uint64_t sum = 0;
    for (size_t i = 0; i < ranking.count; i++)
        sum += ranking.rows[i].real_commands;
    cr_expect_eq(sum, 5000);
    cr_expect_str_eq(ranking.rows[1].program, "toil");
    cr_expect_eq(ranking.rows[1].real_commands, 980);
}

Test(site_usage, the_totals_of_version_0_1_are_kept)
{
    one_call_by("sh");
    const uint64_t old[178] = {UINT64_C(0x3230657375687371), 70, 7, 0, 0, 0, 5, UINT64_C(0x7461747371)};
    int fd = open(file, O_WRONLY | O_TRUNC);
    cr_assert(write(fd, old, sizeof old) == sizeof old && close(fd) == 0);
    one_call_by("sh");
    UsageRecord record = own_record();
    cr_expect(record.counts[USAGE_CALLS] == 71 && record.counts[USAGE_REAL_COMMANDS] == 7);
    cr_expect(record.counts[USAGE_BYPASS_REFUSED] == 5 && record.counts[USAGE_WOULD_THROTTLE] == 0);
}

/* A user who starts with `at_once` commands, and then runs `per_minute` for an hour. */
static UserUsage user_with(const char *name, unsigned at_once, unsigned per_minute)
{
    UserUsage user = {.name = duplicate(name)};
    demand_add(&user.record.status_demand, at_once, HOUR);
    for (unsigned i = 1; i <= 60 * per_minute; i++)
        demand_add(&user.record.status_demand, 1, HOUR + i * MINUTE / per_minute);
    return user;
}

Test(site_usage, the_suggestion_spares_all_but_the_heaviest_and_names_them)
{
    UserUsage users[] = {user_with("loop", 1, 300), user_with("flow", 55, 4), user_with("watcher", 1, 25),
                         user_with("typist", 3, 0), user_with("idle", 0, 0)};
    Buffer text = {0};
    report_suggestions(&(UsageReport){users, COUNT_OF(users), 0}, &text);
    cr_expect_str_eq(buffer_text(&text),
                     "# Suggested from this host's usage so far\n[limits]\nmax_rate = 60\n"
                     "max_burst = 60\n# loop would have waited, and needs 360\n");
    buffer_release(&text);
    for (size_t i = 0; i < COUNT_OF(users); i++)
        free(users[i].name);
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
        UsageReport report = usage_report_read(ARGV("."));
        Buffer texts[3] = {0};
        report_as_table(&report, ROWS_OF_USERS, &texts[0]);
        report_as_json(&report, ROWS_OF_USERS, &texts[1]);
        report_as_prometheus(&report, ROWS_OF_USERS, &texts[2]);
        cr_assert(count_of(&texts[0], '\n') == 2 && count_of(&texts[0], '\033') == 0);
        json_t *parsed = json_loads(texts[1].data, 0, NULL);
        cr_assert_eq(json_object_size(json_array_get(json_object_get(parsed, "users"), 0)), 14);
        cr_assert(count_of(&texts[2], '\n') == 33 && count_of(&texts[2], '"') == 48);
        json_decref(parsed);
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            buffer_release(&texts[i]);
        usage_report_release(&report);
    }
}
