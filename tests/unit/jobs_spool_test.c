#include "common/spool.h"

#include <criterion/criterion.h>
#include <errno.h>

typedef struct {
    int number;
    Bytes first;
    Bytes second;
} Record;

static const size_t TEXTS[] = {offsetof(Record, first), offsetof(Record, second)};
static const RecordLayout LAYOUT = {sizeof(Record), TEXTS, 2};

Test(spool, replays_heads_and_texts_in_order)
{
    const Record records[] = {{1, {"a\0b", 3}, {"second", 6}}, {2, {0}, {0}}, {3, {0}, {"x", 1}}};
    Spool spool = spool_open("/tmp", &LAYOUT);
    for (size_t i = 0; i < 3; i++)
        spool_add(&spool, &records[i]);
    Record record;
    for (size_t i = 0; i < 3; i++) {
        cr_assert(spool_next(&spool, &record));
        cr_assert_eq(record.number, records[i].number);
        cr_assert(bytes_equal(record.first, records[i].first));
        cr_assert(bytes_equal(record.second, records[i].second));
    }
    cr_assert_not(spool_next(&spool, &record));
    cr_assert_eq(spool.error, 0);
    spool_release(&spool);
}

Test(spool, needs_its_directory_only_for_a_record)
{
    Spool spool = spool_open("/nonexistent", &LAYOUT);
    Record record = {0};
    cr_assert_not(spool_next(&spool, &record));
    cr_assert_eq(spool.error, 0);
    spool_add(&spool, &record);
    cr_assert_not(spool_next(&spool, &record));
    cr_assert_eq(spool.error, ENOENT);
    spool_release(&spool);
}
