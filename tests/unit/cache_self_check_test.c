/* What the self-check lets pass, and what it learns. */
#include "proxy/cache/fetch/compare.h"
#include "proxy/cache/fetch/trust.h"
#include "tests/unit/cache_fixture.h"

TestSuite(self_check, .init = cache_set_up, .fini = cache_tear_down);

static bool agree(const char *real, const char *sliced)
{
    return outputs_agree(request_for(ARGV("qstat", "-j", "12")), bytes_of(real), bytes_of(sliced), NULL);
}

Test(self_check, figures_may_tick)
{
    cr_expect(agree("job 12 cpu=9 at 09:12:30\n", "job 12 cpu=10 at 09:13:00\n"));
}

Test(self_check, ids_words_blanks_and_lines_may_not)
{
    cr_expect_not(agree("job 12\n", "job 13\n"));
    cr_expect_not(agree("job 13\n", "job 12\n"));
    cr_expect_not(agree("state r\n", "state t\n"));
    cr_expect_not(agree("a  b\n", "a b\n"));
    cr_expect_not(agree("a\n", "a"));
    cr_expect_not(agree("a\n", "a\nb\n"));
    cr_expect_not(agree("a\nb\n", "a\n"));
}

Test(self_check, a_difference_is_quoted_as_text)
{
    Buffer difference = {0};
    outputs_agree(request_for(ARGV("qstat", "-j", "12")), bytes_of("a\033[2J\n"), bytes_of("ab\n"),
                  &difference);
    cr_expect(bytes_has(buffer_bytes(&difference), "[2J") && bytes_has(buffer_bytes(&difference), "\"ab"));
    cr_expect_not(strpbrk(buffer_text(&difference), "\033\n"));
    buffer_release(&difference);
}

static Padding padding_in(const char *header, const char *row)
{
    return padding_of(&(Selection){
        .header = bytes_of(header), .pieces = &(Selected){.piece.bytes = bytes_of(row)}, .count = 1});
}

Test(self_check, padding_needs_a_real_call_to_show_it)
{
    Padding proven = {0};
    Padding tight = padding_in("", "12 longname r\n");
    Padding padded = padding_in("", "13 short    r\n");
    cr_expect(padding_is_proven(&tight, &proven));
    cr_expect_not(padding_is_proven(&padded, &proven));
    padding_prove(&padded, &proven);
    Padding less_padded = padding_in("", "14 medium   r\n");
    cr_expect(padding_is_proven(&less_padded, &proven));
}

Test(self_check, a_wider_header_needs_new_proof)
{
    Padding proven = {0};
    Padding narrow = padding_in("ID NAME  S\n", "12 short r\n");
    Padding wide = padding_in("ID NAME     S\n", "12 longname r\n");
    padding_prove(&narrow, &proven);
    cr_expect(padding_is_proven(&narrow, &proven));
    cr_expect_not(padding_is_proven(&wide, &proven));
}

static bool learns(Trust *trust, const char *errors, int status)
{
    Whole real = {.status = status};
    buffer_add_text(&real.err, errors);
    bool has_learned = trust_learn(trust, &(Case){.lone_miss = 1, .number = 12}, &real);
    whole_release(&real);
    return has_learned;
}

Test(self_check, a_sites_words_are_said_with_the_callers_number)
{
    Trust trust = {0};
    Answer answer = {0};
    cr_assert(learns(&trust, "E112: job 12 %s unknown\n", 35));
    wording_say(&trust.wording, 7, &answer);
    expect_bytes(buffer_bytes(&answer.err), "E112: job 7 %s unknown\n");
    cr_expect(answer.status == 35 && !answer.out.size);
    answer_release(&answer);
}

Test(self_check, learned_words_need_a_second_job_to_confirm_them)
{
    Trust trust = {0};
    Case second = {.lone_miss = 1, .number = 13};
    cr_assert(learns(&trust, "no job 12\n", 1));
    cr_expect_not(trust_covers(&trust, &second));
    trust_accept(&trust, &second);
    cr_expect(trust_covers(&trust, &(Case){.lone_miss = 1, .number = 14}));
    cr_expect_not(trust_covers(&trust, &(Case){.lone_miss = 3, .number = 14}));
}

Test(self_check, success_that_names_no_job_is_not_learned)
{
    cr_expect_not(learns(&(Trust){0}, "please wait\n", 0));
}
