#include "tests/unit/sge_fixture.h"

/* `covered` is the largest id of the bulk list, or 0. Larger ones but 9998 and 9999 were not in it. */
static bool bulk_speaks_for(const Call *call, uint64_t covered)
{
    for (size_t i = 0; i < call->operand_count; i++) {
        uint64_t number = job_number(call->operands[i].key);
        if (covered && number > covered && number < 9998)
            return false;
    }
    return true;
}

static bool fits_bulk(const Classified *single, const Classified *bulk, const Recorded *recorded)
{
    bool owner_given = single->call.accounting && single->call.view.count;
    return single->call.kind == CALL_SLICED && !recorded->environment.count && !owner_given &&
           single->call.accounting == bulk->call.accounting &&
           (single->call.options & SGE_XML) == (bulk->call.options & SGE_XML);
}

/* Cuts one recorded call, and holds every recorded call of that format against its slice. */
static void expect_slices(const char *file, const char *const *bulk_call, uint64_t covered, size_t expected)
{
    Recording recording = recording_load(file);
    Classified bulk = classify_argv(&SGE_DIALECT, SON_VERSION, bulk_call, NULL);
    Cut cut = cut_output(&bulk, 0, NULL, recorded_output(&recording, bulk_call));
    cr_assert_eq(cut.verdict, VERDICT_DATA, "%s", file);
    size_t compared = 0;
    for (const Recorded *real = recording.calls; real < recording.calls + recording.count; real++) {
        Classified single = classify_recorded(&SGE_DIALECT, SON_VERSION, real);
        if (fits_bulk(&single, &bulk, real) && bulk_speaks_for(&single.call, covered)) {
            Answer answer = {0};
            cr_expect_eq(assemble_from(&single, &cut, &answer), ASSEMBLED, "%s", real->label);
            expect_output(real->output, answer_output(&answer), real->label);
            answer_release(&answer);
            compared++;
        }
        classified_release(&single);
    }
    cr_expect_eq(compared, expected, "%s: compared %zu", file, compared);
    cut_release(&cut);
    classified_release(&bulk);
    recording_release(&recording);
}

#define HONEST_JOBS "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16"
#define ALL_JOBS "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17"

Test(sge_slice, text_equals_the_real_call)
{
    expect_slices("sge/mixed.jsonl", ARGV("qstat", "-j", HONEST_JOBS), 16, 29);
    expect_slices("sge/arrays.jsonl", ARGV("qstat", "-j", "1,2,3,4,5"), 0, 15);
    expect_slices("sge/no-sched-info.jsonl", ARGV("qstat", "-j", "4,6,7,10"), 0, 7);
    expect_slices("sge/queue-disabled.jsonl", ARGV("qstat", "-j", "4,6,7,10"), 0, 7);
    expect_slices("sge/wraparound.jsonl", ARGV("qstat", "-j", "3,9999999,4"), 0, 4);
    expect_slices("sge/empty.jsonl", ARGV("qstat", "-j", "2,1"), 0, 3);
}

Test(sge_slice, xml_equals_the_real_call)
{
    expect_slices("sge/mixed.jsonl", ARGV("qstat", "-xml", "-j", ALL_JOBS), 0, 28);
    expect_slices("sge/arrays.jsonl", ARGV("qstat", "-xml", "-j", "1,2,3,4,5"), 0, 15);
    expect_slices("sge/no-sched-info.jsonl", ARGV("qstat", "-xml", "-j", "4,6,7,10"), 0, 7);
    expect_slices("sge/queue-disabled.jsonl", ARGV("qstat", "-xml", "-j", "4,6,7,10"), 0, 7);
    expect_slices("sge/wraparound.jsonl", ARGV("qstat", "-xml", "-j", "3,9999999,4"), 0, 4);
    expect_slices("sge/empty.jsonl", ARGV("qstat", "-xml", "-j", "2,1"), 0, 3);
}

Test(sge_slice, accounting_equals_the_real_call)
{
    expect_slices("sge/mixed.jsonl", ARGV("qacct", "-j", "*"), 0, 20);
    expect_slices("sge/arrays.jsonl", ARGV("qacct", "-j", "*"), 0, 17);
    expect_slices("sge/wraparound.jsonl", ARGV("qacct", "-j", "*"), 0, 3);
}

static void expect_slice(Classified single, Output bulk, Output expected)
{
    Cut cut = cut_output(&single, 0, NULL, bulk);
    Answer answer = {0};
    cr_expect_eq(assemble_from(&single, &cut, &answer), ASSEMBLED);
    expect_output(expected, answer_output(&answer), "slice");
    answer_release(&answer);
    cut_release(&cut);
    classified_release(&single);
}

Test(sge_slice, xml_from_a_defaults_file)
{
    Recording recording = recording_load("sge/mixed.jsonl");
    Output bulk = recorded_output(&recording, ARGV("qstat", "-xml", "-j", ALL_JOBS));
    for (const char *const *id = ARGV("7", "9999"); *id; id++)
        expect_slice(SGE_CALL("qstat", "-j", *id), bulk,
                     recorded_output(&recording, ARGV("qstat", "-xml", "-j", *id)));
    recording_release(&recording);
}

#define RECORD_HEAD(number) SGE_SEPARATOR "job_number: " #number "\nowner: user1\njob_name: a\nenv_list: X="
#define RECORD_TAIL "\nscript_file: a\njob_type: NONE\n"
#define RECORD(number) RECORD_HEAD(number) RECORD_TAIL

Test(sge_slice, a_miss_is_worded_as_the_product_or_the_site_words_it)
{
    expect_slice(SGE_CALL_OF(UNIVA_VERSION, "qstat", "-j", "5,6"), output_of(RECORD(4), "", 0),
                 output_of("", "Following jobs do not exist or permissions are not sufficient: \n5, 6\n", 1));
    expect_slice(SGE_CALL("qstat", "-j", "5"), output_of("", "Following jobs do not exist here:\n4, 5\n", 1),
                 output_of("", "Following jobs do not exist here:\n5\n", 1));
}

/* The bulk command covers jobs 1 to `covered`. */
static void expect_suspect(const char *version, Output bulk, uint64_t covered, uint64_t culprit)
{
    Classified call = SGE_CALL_OF(version, "qstat", "-j", "1");
    JobKeys keys = {0};
    for (uint64_t number = 1; number <= covered; number++)
        keys_add(&keys, job_plain(number));
    Cut cut = cut_output(&call, 0, &keys, bulk);
    cr_expect_eq(cut.verdict, VERDICT_DATA);
    cr_expect(culprit ? keys_has(&cut.suspects, job_plain(culprit)) : !cut.suspects.count, "%.*s",
              BYTES_ARG(bytes_head(bulk.out, 600)));
    cut_release(&cut);
    keys_release(&keys);
    classified_release(&call);
}

Test(sge_forgery, the_job_that_holds_a_fake_record_is_suspected)
{
    Recording recording = recording_load("sge/mixed.jsonl");
    expect_suspect(SON_VERSION, recorded_output(&recording, ARGV("qstat", "-j", ALL_JOBS)), 17, 17);
    recording_release(&recording);
    for (const char *const *version = ARGV(SON_VERSION, UNIVA_VERSION); *version; version++) {
        /* A whole real record in a variable, of a job that was asked for or not. */
        expect_suspect(*version, output_of(RECORD_HEAD(2) "\n" RECORD(1) RECORD_TAIL, "", 0), 2, 2);
        expect_suspect(*version, output_of(RECORD_HEAD(2) RECORD(1) RECORD_TAIL, "", 0), 2, 2);
        expect_suspect(*version, output_of(RECORD(1) RECORD(2) RECORD(9), "", 0), 2, 2);
        expect_suspect(*version, output_of(RECORD(1) RECORD(2) RECORD(1), "", 0), 2, 2);
        expect_suspect(*version, output_of(RECORD_HEAD(1) "\n" SGE_SEPARATOR "\xff" RECORD_TAIL, "", 0), 1,
                       0);
    }
}

Test(sge_forgery, a_fake_record_proves_no_job_present)
{
    Recording recording = recording_load("sge/mixed.jsonl");
    Output imitator = recorded_output(&recording, ARGV("qstat", "-j", "17"));
    Classified both = SGE_CALL("qstat", "-j", "1,17");
    Classified alone = SGE_CALL("qstat", "-j", "17");
    Judged judged = judge_output(&both, imitator);
    cr_expect_eq(judged_presence(&judged, job_plain(1)), SHOWN_UNSURE);
    judged_release(&judged);
    judged = judge_output(&alone, imitator);
    cr_expect_eq(judged.verdict, VERDICT_DATA);
    cr_expect_eq(judged_presence(&judged, job_plain(17)), SHOWN_LIVE);
    judged_release(&judged);
    classified_release(&both);
    classified_release(&alone);
    recording_release(&recording);
}

Test(sge_forgery, a_submit_command_that_imitates_an_accounting_record)
{
    Classified call = SGE_CALL_OF(OCS_VERSION, "qacct", "-j", "1");
    Cut cut = cut_output(&call, 0, NULL,
                         output_of(SGE_SEPARATOR "jobnumber 2\nsubmit_cmd_line qsub\n" SGE_SEPARATOR
                                                 "jobnumber 1\nfailed 0\nexit_status 0\n",
                                   "", 0));
    cr_expect(keys_has(&cut.suspects, job_plain(2)));
    cr_expect_eq(cut.count, 0);
    cut_release(&cut);
    classified_release(&call);
}

/* Only an exit status can show that text was cut between two lines; XML shows it by itself. */
Test(sge_slice, xml_that_is_cut_off_anywhere_is_not_data)
{
    Recording recording = recording_load("sge/queue-disabled.jsonl");
    Output whole = recorded_output(&recording, ARGV("qstat", "-xml", "-j", "7"));
    Classified call = SGE_CALL("qstat", "-xml", "-j", "7");
    for (size_t size = 0; size < whole.out.size; size += 7) {
        Cut cut = cut_output(&call, 0, NULL, (Output){.out = bytes_head(whole.out, size)});
        cr_expect_neq(cut.verdict, VERDICT_DATA, "cut at %zu", size);
        cut_release(&cut);
    }
    classified_release(&call);
    recording_release(&recording);
}
