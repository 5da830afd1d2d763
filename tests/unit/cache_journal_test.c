/* Marks reach the proxy, or else it knows that one may be missing. */
#include "proxy/cache/state/journal.h"
#include "tests/unit/cache_fixture.h"

#include <fcntl.h>
#include <unistd.h>

static Journal journal;
static Invalidations invalidations;
static Moment first_invalid_before;

static void set_up(void)
{
    cache_set_up();
    journal = journal_open(fixture.runtime.fd);
    journal_read(&journal, &invalidations);
    first_invalid_before = invalidations.checkpoint.marked.invalid_before;
    invalidations.checkpoint.dialects = -1;
}

static void tear_down(void)
{
    journal_close(&journal);
    invalidations_release(&invalidations);
    cache_tear_down();
}

TestSuite(journal, .init = set_up, .fini = tear_down);

static void submit(Bytes output)
{
    mark_leave(&(Mark){MARK_SUBMIT_OUTPUT, 0, 0, bytes_of("sbatch"), output});
    mark_leave(&(Mark){.kind = MARK_SUBMIT_END, .command = bytes_of("sbatch")});
}

static Facts facts_of(uint64_t number)
{
    return invalidations_facts(&invalidations, fixture.store, cluster_id("slurm", 0), job_plain(number));
}

static bool distrusts_all(void)
{
    journal_read(&journal, &invalidations);
    return invalidations.checkpoint.marked.invalid_before > first_invalid_before;
}

Test(journal, each_mark_is_read_once)
{
    submit(bytes_of("Submitted batch job 7\n"));
    mark_leave(&(Mark){MARK_CHANGE, 0, 0, bytes_of("scancel"), {"8", 2}});
    cr_expect_eq(journal_read(&journal, &invalidations), 2);
    cr_expect_eq(journal_read(&journal, &invalidations), 0);
    cr_expect(facts_of(7).submitted && !facts_of(7).changed);
    cr_expect(facts_of(8).changed && !facts_of(8).submitted);
    cr_expect_not(distrusts_all());
}

Test(journal, a_restart_goes_on_where_the_last_proxy_stopped)
{
    submit(bytes_of("7\n"));
    journal_read(&journal, &invalidations);
    journal_close(&journal);
    submit(bytes_of("8\n"));
    cr_expect_eq(journal_read(&journal, &invalidations), 1);
    cr_expect(facts_of(8).submitted);
    cr_expect_not(distrusts_all());
}

Test(journal, a_long_one_is_replaced_without_loss)
{
    Buffer output = {0};
    buffer_printf(&output, "%*s\n", (int)(MARK_LARGEST_PAYLOAD - 1), "");
    for (int i = 0; i < 5; i++)
        submit(buffer_bytes(&output));
    buffer_release(&output);
    cr_expect_eq(journal_read(&journal, &invalidations), 5);
    struct stat file;
    cr_expect(stat(RUNTIME_MARKS, &file) == 0 && (size_t)file.st_size < KIB);
    submit(bytes_of("8\n"));
    cr_expect_not(distrusts_all());
    cr_expect(facts_of(8).submitted);
}

Test(journal, a_change_whose_jobs_are_unclear_expires_everything)
{
    mark_leave(&(Mark){MARK_CHANGE, 0, 0, bytes_of("scancel"), {"--me", 5}});
    cr_expect(distrusts_all());
}

Test(journal, a_removed_one_expires_everything_but_its_successor_is_read)
{
    cr_assert_eq(unlink(RUNTIME_MARKS), 0);
    submit(bytes_of("7\n"));
    cr_expect(distrusts_all());
    cr_expect(facts_of(7).submitted);
}

Test(journal, an_emptied_one_expires_everything)
{
    write_to_file(RUNTIME_MARKS, O_TRUNC, "");
    cr_expect(distrusts_all());
}

Test(journal, half_a_mark_expires_everything_once)
{
    write_to_file(RUNTIME_MARKS, O_APPEND, "torn");
    cr_expect(distrusts_all());
    first_invalid_before = invalidations.checkpoint.marked.invalid_before;
    submit(bytes_of("7\n"));
    cr_expect_not(distrusts_all());
    cr_expect(facts_of(7).submitted);
}

static Marked marked_after(Mark mark)
{
    mark_leave(&mark);
    journal_read(&journal, &invalidations);
    return invalidations.checkpoint.marked;
}

Test(journal, output_that_names_no_job_expires_no_listing)
{
    Moment submit = marked_after((Mark){MARK_SUBMIT_OUTPUT, 0, 0, bytes_of("bsub"),
                                        bytes_of("Job <7> is submitted to queue <q>.\n")})
                        .submit;
    cr_expect_gt(submit, 0);
    cr_expect_eq(
        marked_after((Mark){MARK_SUBMIT_OUTPUT, 0, 0, bytes_of("bsub"), bytes_of("step 2 of 9\n")}).submit,
        submit);
}

Test(journal, a_submit_that_has_waited_changes_its_job_or_else_any)
{
    marked_after((Mark){MARK_SUBMIT_WAITED, 0, 0, bytes_of("sbatch"), bytes_of("Submitted batch job 7\n")});
    cr_expect(facts_of(7).changed && !facts_of(8).changed);
    cr_expect_not(distrusts_all());
    marked_after((Mark){.kind = MARK_SUBMIT_WAITED, .command = bytes_of("srun")});
    cr_expect(distrusts_all());
}
