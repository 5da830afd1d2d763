/* What the site service shares, and with whom. */
#include "common/memory.h"
#include "proxy/cache/fetch/site_answers.h"
#include "proxy/dialects/sharings.h"
#include "proxy/site/service/listing.h"
#include "tests/support/expect.h"

typedef struct {
    const Sharing *sharing;
    SharedCall call;
    bool is_shared;
} Planned;

static Planned plan(const char *dialect, const char *user, const Visibility *visibility,
                    const char *const *argv)
{
    Invocation invocation = {argv[0], argv + 1, 0, ARGV("PATH=/bin"), user, "/", ""};
    while (invocation.args[invocation.arg_count])
        invocation.arg_count++;
    Planned planned = {.sharing = sharing_of(dialect_named(dialect))};
    planned.is_shared = planned.sharing->plan(&invocation, visibility, &planned.call);
    return planned;
}

static Bytes give_all(void *source)
{
    Bytes all = ((Output *)source)->out;
    ((Output *)source)->out = (Bytes){0};
    return all;
}

static Ending give_end(void *source)
{
    return (Ending){((Output *)source)->err, ((Output *)source)->status};
}

/* The viewer's answer from this output of the shared command, or why there is none. */
static const char *share(Planned *planned, const Viewer *viewer, Output output, Buffer *answer)
{
    Reader reader = {.more = give_all, .end = give_end, .source = &output};
    ListingSource source = {planned->sharing, &planned->call.command, planned->call.rows != ROWS_NONE,
                            viewer->visibility, "qshield"};
    SharedListing listing = {0};
    const char *reason =
        listing_read(&listing, &source, &reader) ? listing_permit(viewer, &planned->call) : "unread";
    reason = reason ? reason : listing_select(&listing, viewer, &planned->call, answer, &(uint64_t){0});
    reader_release(&reader);
    listing_release(&listing);
    command_release(&planned->call.command);
    return reason ? reason : "";
}

static void expect_recorded_bytes(const char *dialect, const char *const *argv)
{
    char *name = formatted("%s/mixed.jsonl", dialect);
    Recording recording = recording_load(name);
    const Recorded *own = recording_find(&recording, "user1", argv);
    Viewer viewer = {"user1", true, &(Visibility){0}};
    Planned planned = plan(dialect, "user1", viewer.visibility, argv);
    cr_assert(own && planned.is_shared, "%s", name);
    Words shared_argv = words_from(ARGV(planned.call.command.program));
    words_add_all(&shared_argv, &planned.call.command.args);
    const Recorded *shared = recording_find(&recording, NULL, words_list(&shared_argv));
    cr_assert(shared, "%s", own->label);
    Buffer answer = {0};
    cr_expect_str_empty(share(&planned, &viewer, shared->output, &answer), "%s", own->label);
    expect_output(own->output, ((Output){.out = buffer_bytes(&answer)}), own->label);
    buffer_release(&answer);
    words_release(&shared_argv);
    recording_release(&recording);
    free(name);
}

Test(service_sharing, rows_are_those_of_the_users_own_command)
{
    expect_recorded_bytes("sge", ARGV("qstat"));
    expect_recorded_bytes("sge", ARGV("qstat", "-u", "user2"));
    expect_recorded_bytes("sge", ARGV("qstat", "-u", "*"));
    expect_recorded_bytes("pbs", ARGV("qstat"));
    expect_recorded_bytes("pbs", ARGV("qstat", "-u", "user1"));
    expect_recorded_bytes("pbs", ARGV("qstat", "-u", "user2"));
    expect_recorded_bytes("torque", ARGV("qstat"));
    expect_recorded_bytes("lsf", ARGV("bjobs"));
    expect_recorded_bytes("lsf", ARGV("bjobs", "-a", "-u", "user1"));
    expect_recorded_bytes("lsf", ARGV("bjobs", "-u", "user2"));
}

Test(service_sharing, only_listed_words_are_shared)
{
    const struct {
        const char *dialect;
        const char *const *argv;
    } calls[] = {
        {"slurm", ARGV("squeue", "-M", "other")},
        {"slurm", ARGV("squeue", "-i", "1")},
        {"slurm", ARGV("squeue", "-o", "%99999j")},
        {"slurm", ARGV("squeue", "-o", "%i\n%j")},
        {"slurm", ARGV("squeue", "-l", "-O", "name:200")},
        {"slurm", ARGV("squeue", "-o", "%all")},
        {"slurm", ARGV("squeue", "--json")},
        {"slurm", ARGV("squeue", "7")},
        {"slurm", ARGV("sinfo", "-n", "n[1-999]")},
        {"slurm", ARGV("sinfo", "-v")},
        {"slurm", ARGV("scontrol", "show", "job")},
        {"sge", ARGV("qstat", "-j", "*")},
        {"sge", ARGV("qhost", "-j")},
        {"sge", ARGV("qacct", "-f", "/etc/shadow")},
        {"pbs", ARGV("qstat", "-f")},
        {"pbs", ARGV("qstat", "@elsewhere")},
        {"pbs", ARGV("qstat", "-Q", "@elsewhere")},
        {"pbs", ARGV("pbsnodes", "-o", "node1")},
        {"torque", ARGV("qstat", "-x")},
        {"lsf", ARGV("bjobs", "-l")},
        {"lsf", ARGV("bjobs", "-w")},
        {"lsf", ARGV("bkill")},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        Planned planned = plan(calls[i].dialect, "user1", &(Visibility){0}, calls[i].argv);
        cr_expect(!planned.is_shared, "%s, call %zu", calls[i].argv[0], i);
        command_release(&planned.call.command);
    }
}

Test(service_sharing, no_argument_shows_slurms_delimiter)
{
    Planned planned = plan("slurm", "user1", &(Visibility){0}, ARGV("squeue", "--me", "-o", "%i %j"));
    cr_expect(planned.is_shared && words_are(&planned.call.command.args, ARGV("-a")));
    command_release(&planned.call.command);
}

#define LSF_TITLES "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME\n"
#define LSF_ROW(user, name)                                                                                  \
    "4       " user " RUN   normal     node1       node1       " name " Dec 25 15:45\n"

static void expect_no_answer(const char *user, Output output, const char *reason)
{
    Viewer viewer = {user, false, &(Visibility){0}};
    Planned planned = plan("lsf", user, viewer.visibility, ARGV("bjobs"));
    Buffer answer = {0};
    expect_text(share(&planned, &viewer, output, &answer), reason);
    cr_expect_eq(answer.size, 0);
    buffer_release(&answer);
}

Test(service_sharing, doubtful_rows_give_no_answer)
{
    const char *plain = LSF_TITLES LSF_ROW("user1  ", "name      ");
    expect_no_answer("al", output_of(LSF_TITLES LSF_ROW("user1  ", "\n9 al RUN "), "", 0), "unread");
    expect_no_answer("user1", output_of(plain, "a warning\n", 0), "unread");
    expect_no_answer("user1", output_of(plain, "", -1), "unread");
    expect_no_answer("user1", output_of(LSF_TITLES "4       user1", "", 0), "unread");
    expect_no_answer("longnam", output_of(LSF_TITLES LSF_ROW("longnam", "name      "), "", 0), "too long");
    expect_no_answer("user1", output_of(LSF_TITLES LSF_ROW("qshield", "name      "), "", 0),
                     "sees no user's");
    expect_no_answer("user2", output_of(plain, "", 0), "is empty");
}

static bool match(const char *first, const char *second)
{
    return listings_match(bytes_of(first), bytes_of(second));
}

Test(service_sharing, the_check_lets_only_times_differ)
{
    cr_expect(match("JOBID\n 7 job R    59:59  1\n", "JOBID\n 7 job R  1:00:00  1\n"));
    cr_expect(!match("JOBID\n 7 job R 0:01\n", "JOBID\n"));
    cr_expect(!match("JOBID\n 7 job R 0:01\n", "JOBID\n 7 job R 0:01\n 8 job R 0:01\n"));
    cr_expect(!match("main up\n", "main up\ngroup up\n"));
    cr_expect(match("", "") && !match("", "JOBID\n"));
}
