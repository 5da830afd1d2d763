/* On a real Slurm that hides things: nobody sees more than their own command shows, nor loses a job. */
#include "common/memory.h"
#include "tests/service/checks.h"

static void begin_on_slurm(void)
{
    char *controller = find_program("slurmctld", ARGV("PATH=/usr/sbin:/usr/local/sbin"));
    const char *lab = getenv("TEST_SLURM_LAB");
    if (!controller || !cluster_begin("slurm", lab ? lab : CLUSTER_ROOT "/labs/slurm-lab", 3))
        cr_skip_test("it needs root and Slurm");
    free(controller);
    set_site_file(SERVICE_SECTION "public_jobs = yes\n");
}

TestSuite(slurm, .init = begin_on_slurm, .fini = cluster_end);

/* The controller of Slurm 22.05 can crash when it hears of a new user. */
static void make_service_an_operator(void)
{
    cluster_do("$1 stop slurmctld; sacctmgr -i add account site\n"
               "sacctmgr -i add user qshield account=site adminlevel=operator\n"
               "$1 start slurmctld; squeue");
}

/* Each line that the socket gives must be one that the user's own command shows. */
static void expect_no_more_than_own(unsigned user, const char *const *argv)
{
    Ran real = run_at((Place){.user = user, .is_direct = true}, argv);
    SiteReply reply = answer_for(user, argv);
    for (Bytes line; reply.outcome == SITE_GIVEN && bytes_take_line(&reply.content, &line);)
        cr_expect(memmem(real.out.data, real.out.size, line.data, line.size), "user%u got %.*s", user,
                  BYTES_ARG(line));
    ran_release(&real);
}

/* Three times, as a proxy takes an answer only after one has matched. */
static void expect_all_to_see_their_own(void)
{
    const char *const *const calls[] = {ARGV("squeue"), ARGV("squeue", "--me"), ARGV("squeue", "-u", "user1"),
                                        ARGV("squeue", "-a"), ARGV("sinfo")};
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < COUNT_OF(calls); i++) {
            for (unsigned user = 1; user <= 3; user++) {
                expect_same_bytes(USER(user), calls[i]);
                expect_no_more_than_own(user, calls[i]);
            }
        }
    }
}

Test(slurm, shared_formats_have_the_same_bytes)
{
    const char *const *const calls[] = {
        ARGV("squeue"),
        ARGV("squeue", "--me"),
        ARGV("squeue", "-u", "user2"),
        ARGV("squeue", "--noheader", "-o", "%i %t %j", "-t", "all", "-u", "user1"),
        ARGV("squeue", "-r", "--me", "-O", "jobarrayid,name:40,state", "-S", "-i"),
        ARGV("sinfo"),
        ARGV("sinfo", "-N", "-o", "%N %c"),
    };
    submit_held(1, "array", ARGV("-a", "1-3"));
    submit_held(2, "forged\nuser1 main=0123456789abcdef=7 R x", NULL);
    submit_held(1, "plain", NULL);
    service_start(0);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        await_answer(1, calls[i]);
        expect_shared(USER(1), calls[i]);
    }
    SiteReply long_list = await_answer(1, ARGV("squeue", "-l", "--me"));
    cr_expect(bytes_has(long_list.content, "TIME_LIMI") && bytes_has(long_list.content, "plain") &&
              !bytes_has(long_list.content, "user2"));
}

static void restrict_partitions(void)
{
    cluster_do("scontrol create PartitionName=hidden Nodes=node1 Hidden=YES\n"
               "scontrol create PartitionName=group Nodes=node1 AllowGroups=user1");
    submit_held(1, "open1", NULL);
    submit_held(2, "open2", NULL);
    submit_held(3, "open3", NULL);
    service_start(0);
    expect_shared(USER(1), ARGV("squeue", "--me"));
    expect_shared(USER(2), ARGV("squeue", "--me"));
    expect_shared(USER(2), ARGV("squeue"));

    submit_held(1, "group1", ARGV("-p", "group"));
    submit_held(2, "hidden2", ARGV("-p", "hidden"));
    submit_held(3, "both3", ARGV("-p", "main,hidden"));
    expect_all_to_see_their_own();
    expect_shared(USER(3), ARGV("squeue", "--me"));
    expect_shared(USER(3), ARGV("sinfo"));
    cr_expect(prints_at(USER(1), ARGV("sinfo"), "group"));
    cr_expect(prints_at(USER(1), ARGV("squeue", "--me"), "group1"));
}

Test(slurm, restricted_partitions)
{
    restrict_partitions();
}

Test(slurm, restricted_partitions_with_an_operator)
{
    make_service_an_operator();
    restrict_partitions();
}

Test(slurm, private_data)
{
    cluster_do("echo PrivateData=jobs,nodes >>/etc/slurm/slurm.conf; scontrol reconfigure");
    WAIT_UNTIL(
        prints_at((Place){.user = 1, .is_direct = true}, ARGV("scontrol", "show", "config"), "jobs,nodes"));
    service_start(0);
    expect_all_to_see_their_own();
    submit_held(1, "private1", NULL);
    uint64_t second = submit_held(2, "private2", NULL);
    expect_all_to_see_their_own();
    WAIT_UNTIL(bytes_has(states_of(1).content, "sees no user's jobs"));
    cr_expect(prints_at(USER(1), ARGV("qshield", "doctor"), "sees no user's jobs"));

    make_service_an_operator();
    WAIT_UNTIL(has_state(states_of(2), second, JOB_HELD));
    cr_expect(has_state(states_of(2), second, JOB_HELD) && !has_state(states_of(1), second, JOB_HELD));
    expect_shared(USER(1), ARGV("squeue"));
    expect_all_to_see_their_own();
    cr_expect_eq(answer_for(1, ARGV("squeue", "-u", "user2")).outcome, SITE_NOT_SHARED);
    cr_expect_eq(answer_for(1, ARGV("sinfo")).outcome, SITE_NOT_SHARED);
}
