/* The store's file across restarts, reboots, damage and versions. */
#include "store/sql.h"
#include "store/views.h"
#include "store/wholes.h"
#include "tests/unit/cache_fixture.h"

enum { ID = 7 };

static void set_up(void)
{
    cache_set_up();
    Whole whole = {.stamp = 10};
    buffer_add_text(&whole.out, "answer\n");
    store_begin_writing(fixture.store);
    store_put_whole(fixture.store, ID, &whole, &(JobKeys){0});
    store_set_memo(fixture.store, MEMO_TRUST, ID, bytes_of("trust"));
    cr_assert_eq(store_end(fixture.store), STORE_OK);
    whole_release(&whole);
}

TestSuite(store, .init = set_up, .fini = cache_tear_down);

static void reopen(const char *boot_id)
{
    store_close(fixture.store);
    fixture.store = store_prepare(RUNTIME_STORE, boot_id);
}

static void expect_stored(const char *answer, const char *trust, StoreHealth health)
{
    Buffer memo = {0};
    store_begin_reading(fixture.store);
    store_memo(fixture.store, MEMO_TRUST, ID, 0, &memo);
    Whole whole = store_whole(fixture.store, ID);
    cr_expect_eq(store_end(fixture.store), health);
    expect_bytes(buffer_bytes(&whole.out), answer);
    expect_bytes(buffer_bytes(&memo), trust);
    whole_release(&whole);
    buffer_release(&memo);
}

Test(store, a_restart_keeps_all)
{
    reopen("boot");
    expect_stored("answer\n", "trust", STORE_OK);
    cr_expect_eq(sql_number(fixture.store, sql_bind(fixture.store, "PRAGMA user_version", NULL)), 3);
}

Test(store, format_2_is_migrated)
{
    sql_script(fixture.store, "DROP INDEX fact_unseen; PRAGMA user_version = 2");
    reopen("boot");
    expect_stored("answer\n", "trust", STORE_OK);
    cr_expect(
        sql_number(fixture.store,
                   sql_bind(fixture.store, "SELECT 1 FROM sqlite_master WHERE name = 'fact_unseen'", NULL)));
}

Test(store, a_reboot_keeps_what_has_no_age)
{
    reopen("next boot");
    expect_stored("", "trust", STORE_OK);
}

Test(store, a_later_format_is_set_aside_and_not_overwritten)
{
    sql_script(fixture.store, "PRAGMA user_version = 99");
    reopen("boot");
    expect_stored("", "", STORE_OK);
    store_close(fixture.store);
    fixture.store = store_connect(RUNTIME_STORE ".damaged");
    expect_stored("answer\n", "trust", STORE_OK);
}

Test(store, altered_bytes_are_damage)
{
    sql_script(fixture.store, "UPDATE whole SET out = 'altered'");
    expect_stored("altered", "trust", STORE_DAMAGED);
}

Test(store, a_failed_transaction_leaves_no_trace)
{
    store_begin_writing(fixture.store);
    store_set_memo(fixture.store, MEMO_TRUST, ID, bytes_of("other"));
    store_fail(fixture.store, STORE_FAILED, "the disk is full");
    cr_expect_eq(store_end(fixture.store), STORE_FAILED);
    expect_stored("answer\n", "trust", STORE_OK);
}

Test(store, trimming_keeps_the_views_used_last)
{
    store_begin_writing(fixture.store);
    for (uint64_t id = 1; id <= 4; id++) {
        store_put_view(fixture.store, &(StoredView){.id = id, .revised = 10 * (Moment)id});
        store_put_member(fixture.store, id, job_plain(1), 1, false);
    }
    store_trim_views(fixture.store, 15, 2);
    for (uint64_t id = 1; id <= 4; id++)
        cr_expect_eq(store_member(fixture.store, id, job_plain(1)).exists, id > 2);
    cr_expect_eq(store_end(fixture.store), STORE_OK);
}

Test(store, whole_answers_are_trimmed_by_their_bytes_but_the_largest_is_spared)
{
    store_begin_writing(fixture.store);
    for (uint64_t id = 1; id <= 6; id++) {
        Whole whole = {.stamp = (Moment)id, .file_size = id == 5 ? 100000 : 0};
        buffer_printf(&whole.out, "%1000s", "");
        store_put_whole(fixture.store, id, &whole, &(JobKeys){0});
        whole_release(&whole);
    }
    JobKeys files = {0};
    store_trim_wholes(fixture.store, 0, 100, 3500, &files);
    for (uint64_t id = 1; id <= 6; id++) {
        Whole whole = store_whole(fixture.store, id);
        cr_expect_eq(whole.stamp != 0, id >= 3, "answer %d", (int)id);
        whole_release(&whole);
    }
    cr_expect(files.count == 1 && files.items[0] == 5);
    keys_release(&files);
    cr_expect_eq(store_end(fixture.store), STORE_OK);
}
