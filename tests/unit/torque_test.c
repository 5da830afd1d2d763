#include "common/limits.h"
#include "common/memory.h"
#include "proxy/dialects/torque/torque.h"
#include "tests/unit/job_members.h"
#include "tests/unit/pbs_torque_replay.h"

static Recording mixed;

static void set_up(void)
{
    mixed = recording_load("torque/mixed.jsonl");
}

static void tear_down(void)
{
    recording_release(&mixed);
}

TestSuite(torque, .init = set_up, .fini = tear_down);

Test(torque, kinds)
{
    static const struct {
        const char *line;
        CallKind kind;
        Listing listing;
    } cases[] = {
        {"qstat --version", CALL_FREE, LISTS_NO_JOBS},
        {"qstat -f -1", CALL_WHOLE, LISTS_ALL_JOBS},
        {"qstat -f1 batch", CALL_WHOLE, LISTS_SOME_JOBS},
        {"qstat -u user1", CALL_WHOLE, LISTS_MY_JOBS},
        {"qstat -R", CALL_WHOLE, LISTS_UNREAD_JOBS},
        {"qselect -u user1 -s QW", CALL_WHOLE, LISTS_SOME_JOBS},
        {"qstat -Q", CALL_WHOLE, LISTS_NO_JOBS},
        {"qstat 10[]", CALL_WHOLE, LISTS_NO_JOBS},
        {"qstat -c 4", CALL_WHOLE, LISTS_NO_JOBS},
        {"qstat -f -u user2 4", CALL_WHOLE, LISTS_NO_JOBS},
        {"qstat -1 -f 4", CALL_PASS, LISTS_NO_JOBS},
        {"qstat -E x 4", CALL_PASS, LISTS_NO_JOBS},
        {"qstat -w 4", CALL_PASS, LISTS_NO_JOBS},
        {"qstat 12x", CALL_PASS, LISTS_NO_JOBS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified call = classify_line(&TORQUE_DIALECT, cases[i].line);
        cr_expect_eq(call.call.kind, cases[i].kind, "%s", cases[i].line);
        cr_expect_eq(call.call.listing, cases[i].listing, "%s", cases[i].line);
        classified_release(&call);
    }
    Classified call = classify_argv(&TORQUE_DIALECT, "", ARGV("qstat", "4"), ARGV("PBS_QSTAT_NO_COMPLETE=1"));
    cr_expect_eq(call.call.kind, CALL_WHOLE);
    classified_release(&call);
}

Test(torque, spellings_share_a_bulk_command)
{
    expect_bulk_line(&TORQUE_DIALECT, "qstat 4 -fx", 0, "qstat -x -t");
    expect_bulk_line(&TORQUE_DIALECT, "qstat -f1 4", 0, "qstat -f -1 -t -u user1");
    expect_bulk_line(&TORQUE_DIALECT, "qstat -u nobody 4", 0, "qstat -a -t -u user1");
}

Test(torque, slices_equal_the_recorded_calls)
{
    size_t count = 0;
    for (const Recorded *recorded = mixed.calls; recorded < mixed.calls + mixed.count; recorded++) {
        Classified call = classify_recorded(knowing_every_job(&TORQUE_DIALECT), "", recorded);
        bool is_of_user2 = call.call.operand_count == 1 && call.call.operands[0].key == job_plain(12);
        if (call.call.kind == CALL_SLICED) {
            Words argv = bulk_argv(&call, 0, NULL);
            call.dialect = is_of_user2 ? &TORQUE_DIALECT : call.dialect;
            count += expect_slice(&call, recorded, recording_find(&mixed, NULL, words_list(&argv))->output);
            words_release(&argv);
        }
        classified_release(&call);
    }
    cr_expect_eq(count, 63);
}

Test(torque, a_job_that_imitates_a_record_is_suspect)
{
    Classified call = classify_line(&TORQUE_DIALECT, "qstat -f 4");
    Cut cut = cut_output(&call, 0, NULL, recorded_line(&mixed, "qstat -f -t")->output);
    cr_expect(cut.suspects.count == 1 && cut.suspects.items[0] == job_plain(13));
    cr_expect_eq(cut.cutting.record_count, 17);
    cut_release(&cut);
    classified_release(&call);
}

Test(torque, a_hidden_job_is_never_called_unknown)
{
    Recording private = recording_load("torque/private.jsonl");
    Output bulk = recorded_line(&private, "qstat -t")->output;
    Answer answer = {0};
    cr_expect_eq(serve_line(&TORQUE_DIALECT, "qstat 12 4", NULL, bulk, &answer), NOT_SLICEABLE);
    cr_expect_eq(serve_line(&TORQUE_DIALECT, "qstat 4", NULL, bulk, &answer), ASSEMBLED);
    answer_release(&answer);
    recording_release(&private);
}

#define HEADER "Job ID  Name  User  Time Use S Queue\n------- ----- ----- -------- - -----\n"

Test(torque, server_names)
{
    const Dialect *dialect = knowing_every_job(&TORQUE_DIALECT);
    Output cut_off = output_of(HEADER "1234567.head.cluster.exam a user1 0 H q\n", "", 0);
    Answer answer = {0};
    cr_expect_eq(serve_line(dialect, "qstat 1234567.head", NULL, cut_off, &answer), ASSEMBLED);
    cr_expect_eq(serve_line(dialect, "qstat 1234567.other", NULL, cut_off, &answer), NOT_SLICEABLE);
    cr_expect_eq(serve_line(dialect, "qstat 9", NULL, cut_off, &answer), NOT_SLICEABLE);
    cr_expect_eq(serve_line(dialect, "qstat 9.head.cluster.example.org", NULL, cut_off, &answer), ASSEMBLED);
    expect_bytes(answer_mixed(&answer), "qstat: Unknown Job Id Error 9.head.cluster.example.org\n");
    Output two_servers = output_of(HEADER "4.head a user1 0 H q\n5.other a user1 0 H q\n", "", 0);
    cr_expect_eq(verdict_on_bulk(dialect, "qstat 5", 0, two_servers), VERDICT_DOUBTFUL);
    answer_release(&answer);
}

Test(torque, xml_may_be_one_line_longer_than_any_record)
{
    Buffer out = {0};
    buffer_add_text(&out, "<Data>");
    for (int i = 0; out.size <= LIMIT_RECORD_BYTES; i++)
        buffer_printf(&out, "<Job><Job_Id>%d.n</Job_Id><job_state>Q</job_state><a>%100000s</a></Job>", i, "");
    buffer_add_text(&out, "</Data>\n");
    Answer answer = {0};
    cr_assert_eq(
        serve_line(&TORQUE_DIALECT, "qstat -x 80", NULL, (Output){.out = buffer_bytes(&out)}, &answer),
        ASSEMBLED);
    cr_expect(bytes_starts(buffer_bytes(&answer.out), "<Data><Job><Job_Id>80.n<"));
    answer_release(&answer);
    buffer_release(&out);
}

Test(torque, output_that_is_cut_off_gives_no_piece)
{
    expect_no_partial_piece(&TORQUE_DIALECT, "qstat -x 4", recorded_line(&mixed, "qstat -x -t")->output);
    expect_no_partial_piece(&TORQUE_DIALECT, "qstat -f 4", recorded_line(&mixed, "qstat -f -t")->output);
}

Test(torque, shows_which_jobs_live)
{
    for (const char *const *line = ARGV("qstat", "qstat -f -t", "qstat -x -t", "qstat -f -1 batch"); *line;
         line++)
        expect_judged(&TORQUE_DIALECT, recorded_line(&mixed, *line), "eeelllllleuullu");
    expect_judged(&TORQUE_DIALECT, recorded_line(&mixed, "qstat -x 6 1 6"), "ueuuuul");
    expect_judged(&TORQUE_DIALECT, recorded_line(&mixed, "qstat -a 999 4 998"), "uuuul");
    expect_judged(&TORQUE_DIALECT, recorded_line(&mixed, "qstat -x -f -u nobody"), "u");
}

Test(torque, an_outage_is_never_data)
{
    Recording outage = recording_load("torque/outage.jsonl");
    for (const Recorded *recorded = outage.calls; recorded < outage.calls + outage.count; recorded++) {
        Classified call = classify_recorded(&TORQUE_DIALECT, "", recorded);
        cr_expect_eq(judge_output(&call, recorded->output).verdict, VERDICT_FAILED, "%s", recorded->label);
        cr_expect_eq(collect_job_list(&call, 0, recorded->output).verdict, VERDICT_FAILED);
        cr_expect_eq(verdict_on_bulk(&TORQUE_DIALECT, "qstat -x 4", 0, recorded->output), VERDICT_FAILED);
        classified_release(&call);
    }
    recording_release(&outage);
}

Test(torque, job_list)
{
    static const JobState states[] = {JOB_ENDED, JOB_ENDED, JOB_ENDED, JOB_SUSPENDED, JOB_HELD, JOB_QUEUED};
    Classified caller = classify_line(&TORQUE_DIALECT, "qstat");
    Collected list = collect_job_list(&caller, 0, recorded_line(&mixed, "qstat -t -n -1 -u user1")->output);
    cr_assert(list.verdict == VERDICT_DATA && list.count == 15);
    for (size_t i = 0; i < COUNT_OF(states); i++)
        cr_expect_eq(list.jobs[i].state, states[i], "job %zu", i);
    const JobInfo *task = collected_job(&list, job_task(10, 3));
    expect_bytes(task->id, "10[3]");
    expect_bytes(task->name, "arr-3");
    expect_bytes(task->queue, "batch");
    expect_bytes(task->hosts, "node1");
    expect_bytes(list.jobs[4].hosts, "");
    collected_release(&list);
    classified_release(&caller);
}

Test(torque, outcomes)
{
    Classified caller = classify_line(&TORQUE_DIALECT, "qstat");
    Collected ended = collect_outcomes(&caller, recorded_line(&mixed, "qstat -x -t 1 2 9 4 999")->output);
    cr_assert(ended.verdict == VERDICT_DATA && ended.count == 3);
    cr_expect(ended.jobs[0].state == JOB_FAILED && ended.jobs[0].exit_status == 3);
    cr_expect(ended.jobs[0].start_time == 1798220644 && ended.jobs[0].end_time == 1798220645);
    cr_expect(ended.jobs[1].state == JOB_FAILED && ended.jobs[2].state == JOB_FAILED);
    collected_release(&ended);
    ended = collect_outcomes(&caller,
                             output_of("<Data><Job><Job_Id>4.n</Job_Id><Job_Name>x&lt;&amp;gt;</Job_Name>"
                                       "<job_state>C</job_state><exit_status>0</exit_status></Job></Data>\n",
                                       "", 0));
    cr_assert(ended.count == 1 && ended.jobs[0].state == JOB_DONE);
    expect_bytes(ended.jobs[0].name, "x<&gt;");
    collected_release(&ended);
    classified_release(&caller);
}

Test(torque, details)
{
    Classified caller = classify_line(&TORQUE_DIALECT, "qstat");
    Collected jobs = collect_details(&caller, recorded_line(&mixed, "qstat -x -t 1 2 9 4 999")->output);
    expect_fate(&jobs, job_plain(1), "failed exit 0|");
    expect_fate(&jobs, job_plain(2), "failed signal 15|");
    expect_fate(&jobs, job_plain(9), "failed cancelled 0|");
    expect_fate(&jobs, job_plain(4), "held awaits 0|Hold_Types = u");
    expect_paths(&jobs, job_plain(4), "/home/user1|/dev/null|/dev/null");
    expect_resources(&jobs, job_plain(2), "1 0 7200|7 0 7204");
    collected_release(&jobs);
    classified_release(&caller);
}

Test(torque, outcomes_behind_a_wrapper)
{
    Classified caller = classify_line(&TORQUE_DIALECT, "qstat");
    Collected jobs = collect_outcomes(
        &caller,
        output_of(
            "=> Note <b>\n<Data><Job><Job_Id>4.n</Job_Id><job_state>C</job_state><Resource_List>"
            "<nodes>2:ppn=4+big:ppn=8</nodes></Resource_List><exit_status>-11</exit_status></Job></Data>\n",
            "", 0));
    expect_fate(&jobs, job_plain(4), "failed timeout 0|JOB_EXEC_OVERLIMIT_WT");
    expect_resources(&jobs, job_plain(4), "16 0 0|0 0 0");
    collected_release(&jobs);
    classified_release(&caller);
}

Test(torque, everybodys_jobs_have_their_owners)
{
    Classified caller = classify_line(&TORQUE_DIALECT, "qstat");
    caller.invocation.user = NULL;
    Command command = {0};
    TORQUE_DIALECT.job_list_command(&caller.invocation, 0, &command);
    cr_expect(words_are(&command.args, ARGV("-x", "-t")));
    Collected jobs = collect_job_list(&caller, 0, recorded_line(&mixed, "qstat -x -t")->output);
    expect_bytes(must_have(&jobs, job_plain(12))->user, "user2");
    collected_release(&jobs);
    command_release(&command);
    classified_release(&caller);
}
