#include "common/memory.h"
#include "tests/unit/lsf_versions.h"

typedef struct {
    const char *version;
    const char *const *argv;
    int expected;
} Case;

static void expect_each(const Case *cases, size_t count, int (*aspect)(const Call *))
{
    for (size_t i = 0; i < count; i++) {
        Classified call = classify_argv(&LSF_DIALECT, cases[i].version, cases[i].argv, NULL);
        char *label = words_joined(&call.argv);
        cr_expect_eq(aspect(&call.call), cases[i].expected, "%s: got %d", label, aspect(&call.call));
        free(label);
        classified_release(&call);
    }
}

static int kind_of(const Call *call)
{
    return call->kind;
}

static int listing_of(const Call *call)
{
    return call->kind == CALL_WHOLE ? (int)call->listing : -1;
}

Test(lsf_classify, kinds)
{
    const Case cases[] = {
        {VOLCLAVA, ARGV("bjobs", "12", "-aw"), CALL_SLICED},
        {VOLCLAVA, ARGV("bjobs", "-uuser1", "--", "12[1-9:2,14]"), CALL_SLICED},
        {VOLCLAVA, ARGV("bjobs", "-j", "son", "-ostat", "12"), CALL_SLICED},
        {VOLCLAVA, ARGV("bjobs", "-U", "F", "12"), CALL_SLICED},
        {VOLCLAVA, ARGV("bhist", "-ln2", "12"), CALL_SLICED},
        {VOLCLAVA, ARGV("bjobs", "-p", "12"), CALL_WHOLE},
        {VOLCLAVA, ARGV("bjobs", "-q", "short", "12"), CALL_WHOLE},
        {VOLCLAVA, ARGV("bjobs", "-A", "12"), CALL_WHOLE},
        {VOLCLAVA, ARGV("bjobs", "12", "12[3]"), CALL_WHOLE},
        {VOLCLAVA, ARGV("bjobs", "12[65536]"), CALL_WHOLE},
        {VOLCLAVA, ARGV("bjobs", "-json", "-o", "jobid pids", "12"), CALL_WHOLE},
        {VOLCLAVA, ARGV("bhist", "12345678"), CALL_WHOLE},
        {VOLCLAVA, ARGV("bhist", "-f", "/var/log/events", "12"), CALL_WHOLE},
        {VOLCLAVA, ARGV("bhist", "-f", "events", "12"), CALL_PASS},
        {VOLCLAVA, ARGV("bjobs", "-noheader", "12"), CALL_PASS},
        {VOLCLAVA, ARGV("bjobs", "-json", "12"), CALL_PASS},
        {VOLCLAVA, ARGV("bjobs", "-w", "-l", "12"), CALL_PASS},
        {VOLCLAVA, ARGV("bjobs", "-o", "stat", "-o", "user", "12"), CALL_PASS},
        {VOLCLAVA, ARGV("bjobs", "-u"), CALL_PASS},
        {VOLCLAVA, ARGV("bjobs", "-V"), CALL_FREE},
        {VOLCLAVA, ARGV("bhosts", "-h"), CALL_FREE},
        {IBM, ARGV("bjobs", "-noheader", "-o", "jobid:-9 stat:5 delimiter=';'", "12[70000]"), CALL_SLICED},
        {IBM, ARGV("bjobs", "12", "-w"), CALL_WHOLE},
        {IBM, ARGV("bjobs", "12", "12"), CALL_WHOLE},
        {IBM, ARGV("bjobs", "-u", "user2", "12"), CALL_WHOLE},
        {IBM, ARGV("bjobs", "-hms", "-o", "run_time", "12"), CALL_WHOLE},
        {IBM, ARGV("bjobs", "-o", "all", "12"), CALL_WHOLE},
        {IBM, ARGV("bjobs", "-o", "stat user delimiter='1'", "12"), CALL_WHOLE},
        {IBM, ARGV("bacct", "-f", "-", "-l", "12[1]", "13"), CALL_WHOLE},
        {IBM, ARGV("bjobs", "-app"), CALL_PASS},
        {IBM, ARGV("bjobs", "-Z", "12"), CALL_PASS},
    };
    expect_each(cases, COUNT_OF(cases), kind_of);
}

Test(lsf_classify, odd_ids_reach_the_real_command)
{
    const char *const ids[] = {"0",         "012",        "+12",         "abc",  "",       "12,13",  "12[0]",
                               "12[2-]",    "12[5-2]",    "12[*]",       "12[3", "12[3]x", "12@far", "12.n1",
                               "12[1-3:0]", "2147483648", "12[1-999999]"};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        expect_each(&(Case){VOLCLAVA, ARGV("bjobs", "4", ids[i]), CALL_PASS}, 1, kind_of);
}

Test(lsf_classify, listings)
{
    const Case cases[] = {
        {VOLCLAVA, ARGV("bjobs"), LISTS_MY_JOBS},
        {VOLCLAVA, ARGV("bjobs", "-W"), LISTS_ALL_JOBS},
        {IBM, ARGV("bjobs"), LISTS_UNREAD_JOBS},
        {IBM, ARGV("bjobs", "-w", "-u", "user1"), LISTS_MY_JOBS},
        {IBM, ARGV("bjobs", "-UF", "-a"), LISTS_MY_JOBS},
        {IBM, ARGV("bjobs", "-json", "-o", "start_time jobid"), LISTS_MY_JOBS},
        {IBM, ARGV("bjobs", "-w", "-u", "all"), LISTS_ALL_JOBS},
        {IBM, ARGV("bjobs", "-w", "-u", "user2"), LISTS_SOME_JOBS},
        {IBM, ARGV("bjobs", "-w", "-r"), LISTS_SOME_JOBS},
        {IBM, ARGV("bjobs", "-w", "-sla", "gold"), LISTS_SOME_JOBS},
        {IBM, ARGV("bjobs", "-noheader", "-o", "jobid stat", "-aJ", "*x*"), LISTS_SOME_JOBS},
        {IBM, ARGV("bjobs", "-o", "job_name jobid"), LISTS_UNREAD_JOBS},
        {IBM, ARGV("bjobs", "-o", "jobid:3"), LISTS_UNREAD_JOBS},
        {IBM, ARGV("bjobs", "-sum"), LISTS_UNREAD_JOBS},
        {IBM, ARGV("bacct", "-l", "-u", "user1"), LISTS_UNREAD_JOBS},
        {IBM, ARGV("bqueues", "-json", "-o", "queue_name", "short"), LISTS_NO_JOBS},
        {IBM, ARGV("bhosts", "-w", "node1"), LISTS_NO_JOBS},
        {IBM, ARGV("lsid"), LISTS_NO_JOBS},
    };
    expect_each(cases, COUNT_OF(cases), listing_of);
}

static void expect_views(Classified a, Classified b, bool same)
{
    cr_expect_eq(same_view(&a, &b), same, "%s and %s", a.argv.items[1], b.argv.items[1]);
    classified_release(&a);
    classified_release(&b);
}

Test(lsf_classify, spellings_of_one_layout_share_a_view)
{
    expect_views(on_volclava(ARGV("bjobs", "-aw", "1")), on_volclava(ARGV("bjobs", "3[1]", "-w")), true);
    expect_views(on_volclava(ARGV("bjobs", "-aw", "1", "4")), on_volclava(ARGV("bjobs", "2", "3[1]", "-w")),
                 true);
    expect_views(on_ibm(ARGV("bjobs", "-noheader", "-o", "stat", "1")), on_ibm(ARGV("bjobs", "-ostat", "2")),
                 true);
    expect_views(on_volclava(ARGV("bjobs", "-w", "1")), on_volclava(ARGV("bjobs", "-W", "1")), false);
    expect_views(on_volclava(ARGV("bjobs", "-l", "1")), on_volclava(ARGV("bjobs", "-l", "1", "2")), false);
    expect_views(on_ibm(ARGV("bjobs", "-w", "1")), on_ibm(ARGV("bjobs", "-w", "1", "2")), false);
}

static void expect_bulk(Classified call, unsigned variant, const char *expected)
{
    JobKeys keys = operand_keys(&call);
    Words argv = bulk_argv(&call, variant, &keys);
    char *joined = words_joined(&argv);
    cr_expect_str_eq(joined, expected);
    free(joined);
    words_release(&argv);
    keys_release(&keys);
    classified_release(&call);
}

Test(lsf_classify, bulk_commands)
{
    expect_bulk(on_volclava(ARGV("bjobs", "-u", "all", "-w", "7")), 0, "bjobs -w -a -u user1 -J *");
    expect_bulk(on_volclava(ARGV("bjobs", "-w", "7")), 1, "bjobs -w -a -u user1");
    expect_bulk(on_volclava(ARGV("bjobs", "-w", "7", "8")), 0, "bjobs -w -a -u user1");
    expect_bulk(on_volclava(ARGV("bjobs", "-l", "7[1-2]")), 0, "bjobs -l 7 2147483647");
    expect_bulk(on_volclava(ARGV("bhist", "-l", "-n2", "9", "7[1-2]")), 0, "bhist -l -n 2 7 9");
    expect_bulk(on_ibm(ARGV("bjobs", "-o exit_code", "-noheader", "7")), 0,
                "bjobs -o jobid jobindex stat exit_code -a -u user1");
    expect_bulk(on_ibm(ARGV("bjobs", "-json", "-o", "id user", "7")), 0,
                "bjobs -json -o stat jobindex id user -a -u user1");
    expect_bulk(on_ibm(ARGV("bjobs", "-o", "user", "7")), 1,
                "bjobs -o jobid stat job_name stat jobid user -a -u user1");
}

Test(lsf_classify, recognises_the_family)
{
    const struct {
        Output probe;
        const char *version;
    } cases[] = {
        {output_of(VOLCLAVA "\n", "", 0), VOLCLAVA},
        {output_of("", IBM "\nCopyright\n\n  binary type: linux\n", 0), IBM},
        {output_of("", "Platform LSF 7.0.6.134609, Sep 04 2009\n", 0),
         "Platform LSF 7.0.6.134609, Sep 04 2009"},
        {output_of("", "openlava project 2.2, Jan  5 2014\n", 0), "openlava project 2.2, Jan  5 2014"},
        {output_of("slurm 23.02\n", "", 0), ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer version = {0};
        Output probe = cases[i].probe;
        cr_expect_eq(LSF_DIALECT.recognise(probe.out, probe.err, probe.status, &version),
                     *cases[i].version != 0);
        cr_expect_str_eq(buffer_text(&version), cases[i].version);
        buffer_release(&version);
    }
}

Test(lsf_changes, a_submit_shows_its_id_once_that_is_complete)
{
    JobKeys jobs = {0};
    LSF_DIALECT.submitted_jobs("bsub",
                               bytes_of("Memory reservation is (MB): 100\n"
                                        "Line#1 Job <41> is submitted to default queue <normal>.\n"
                                        "Line#2 Job <42> is submitted to queue <short>.\n"
                                        "Job <7> is finished\n"
                                        "Job <43"),
                               &jobs);
    cr_assert_eq(jobs.count, 2);
    cr_expect_eq(jobs.items[0], job_plain(41));
    cr_expect_eq(jobs.items[1], job_plain(42));
    keys_release(&jobs);
}

Test(lsf_changes, an_interactive_jobs_output_shows_no_id)
{
    JobKeys jobs = {0};
    LSF_DIALECT.submitted_jobs(
        "bsub", bytes_of("Job <41> is submitted to queue <a>.\nJob <900> is submitted to queue <a>.\n"),
        &jobs);
    cr_expect(jobs.count == 1 && jobs.items[0] == job_plain(41));
    keys_release(&jobs);
}

Test(lsf_changes, name_their_jobs_or_admit_that_they_cannot)
{
    const struct {
        const char *const *argv;
        size_t count; /* 0 if it is unclear */
        JobKey last;
    } cases[] = {
        {ARGV("bkill", "-r", "-s", "9", "12", "13"), 2, job_plain(13)},
        {ARGV("bstop", "12[2-3]"), 2, job_task(12, 3)},
        {ARGV("brequeue", "-eH", "12"), 1, job_plain(12)},
        {ARGV("bswitch", "8", "12"), 1, job_plain(12)},
        {ARGV("bmod", "-Wn", "-q", "short", "12[4]"), 1, job_task(12, 4)},
        {ARGV("bpost", "-i", "1", "-d", "half way", "12"), 1, job_plain(12)},
        {ARGV("bresize", "release", "all", "12"), 1, job_plain(12)},
        {ARGV("bmig", "12[4]"), 1, job_task(12, 4)},
        {ARGV("bchkpnt", "-k", "12"), 0, 0},
        {ARGV("brun", "-m", "7", "12"), 0, 0},
        {ARGV("bkill", "0"), 0, 0},
        {ARGV("bkill", "-J", "name", "12"), 0, 0},
        {ARGV("bkill", "-stat", "run", "12"), 0, 0},
        {ARGV("bresume", "-u", "all"), 0, 0},
        {ARGV("bstop"), 0, 0},
        {ARGV("bswitch", "-q", "normal", "short", "0"), 0, 0},
        {ARGV("bmod", "-J", "name"), 0, 0},
        {ARGV("btop", "12"), 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified call = on_ibm(cases[i].argv);
        JobKeys jobs = {0};
        bool clear = LSF_DIALECT.changed_jobs(&call.invocation, &jobs);
        cr_assert_eq(clear ? jobs.count : 0, cases[i].count, "case %zu", i);
        cr_expect(!clear || jobs.items[jobs.count - 1] == cases[i].last, "case %zu", i);
        keys_release(&jobs);
        classified_release(&call);
    }
}
