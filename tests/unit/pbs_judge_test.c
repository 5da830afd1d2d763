#include "proxy/dialects/pbs/pbs.h"
#include "tests/unit/pbs_torque_replay.h"

static Verdict verdict_on(const Recorded *recorded)
{
    Classified call = classify_recorded(&PBS_DIALECT, "", recorded);
    Judged judged = judge_output(&call, recorded->output);
    Verdict verdict = call.call.kind >= CALL_WHOLE ? judged.verdict : VERDICT_PASSING;
    judged_release(&judged);
    classified_release(&call);
    return verdict;
}

Test(pbs_judge, every_recorded_answer_is_data)
{
    for (const char *const *name = ARGV("pbs/mixed.jsonl", "pbs/empty.jsonl", "pbs/arrays.jsonl",
                                        "pbs/mixed-json-release.jsonl", "pbs/mixed-private.jsonl");
         *name; name++) {
        Recording recording = recording_load(*name);
        for (const Recorded *recorded = recording.calls; recorded < recording.calls + recording.count;
             recorded++) {
            int status = recorded->output.status;
            Verdict verdict = verdict_on(recorded);
            if (verdict != VERDICT_PASSING)
                cr_expect_eq(verdict,
                             status == 0 || status == 35 || status == 153 ? VERDICT_DATA : VERDICT_DOUBTFUL,
                             "%s", recorded->label);
        }
        recording_release(&recording);
    }
}

Test(pbs_judge, shows_which_jobs_live)
{
    Recording recording = recording_load("pbs/mixed.jsonl");
    for (const char *const *line = ARGV("qstat -x", "qstat -x -f", "qstat -fx -Fjson"); *line; line++)
        expect_judged(&PBS_DIALECT, recorded_line(&recording, *line), "eeeelllllllllellu");
    expect_judged(&PBS_DIALECT, recorded_line(&recording, "qstat -s"), "uuuulllllllllullu");
    expect_judged(&PBS_DIALECT, recorded_line(&recording, "qstat -f 7 2 6"), "uueuuull");
    expect_judged(&PBS_DIALECT, recorded_line(&recording, "qstat -f 11"), "uuuuuuuuuuul");
    recording_release(&recording);
    Classified call = classify_line(&PBS_DIALECT, "qstat 3[]");
    Judged judged = judge_output(&call, output_of("", "qstat: Unknown Job Id 3[].node1\n", 153));
    cr_expect_eq(judged_presence(&judged, job_array(3)), SHOWN_ABSENT);
    judged_release(&judged);
    classified_release(&call);
}

/* The server is node1.cluster.example.org, and qstat takes node1 for another one. */
Test(pbs_judge, a_table_may_have_a_header_for_each_server_name)
{
    Recording recording = recording_load("pbs/two-names.jsonl");
    for (const char *const *line = ARGV("qstat 9 6.node1 7.node1", "qstat -s 9 6.node1 900 7"); *line;
         line++) {
        const Recorded *recorded = recorded_line(&recording, *line);
        expect_judged(&PBS_DIALECT, recorded, "uuuuuullul");
        cr_expect_eq(verdict_on_bulk(&PBS_DIALECT, *line, 0, recorded->output), VERDICT_DOUBTFUL);
    }
    cr_expect_eq(verdict_on(recorded_line(&recording, "qstat workq@node1 workq")), VERDICT_DATA);
    cr_expect_eq(verdict_on(recorded_line(&recording, "qstat -a workq@node1 workq")), VERDICT_DATA);
    Recorded cut_off = *recorded_line(&recording, "qstat 9 6.node1 7.node1");
    cut_off.output.out.size = bytes_find(cut_off.output.out, "\n6.node1") - 10;
    cr_expect_eq(verdict_on(&cut_off), VERDICT_DOUBTFUL);
    recording_release(&recording);
}

Test(pbs_judge, an_outage_is_never_data)
{
    Recording recording = recording_load("pbs/outage.jsonl");
    for (const Recorded *recorded = recording.calls; recorded < recording.calls + recording.count;
         recorded++) {
        if (recorded->output.status <= 1)
            continue;
        Classified call = classify_line(&PBS_DIALECT, "qstat -f -Fjson 4");
        Collected list = collect_job_list(&call, 0, recorded->output);
        cr_expect_eq(verdict_on(recorded), VERDICT_FAILED, "%s", recorded->label);
        cr_expect_eq(verdict_on_bulk(&PBS_DIALECT, "qstat -f -Fjson 4", 0, recorded->output), VERDICT_FAILED);
        cr_expect_eq(list.verdict, VERDICT_FAILED);
        collected_release(&list);
        classified_release(&call);
    }
    recording_release(&recording);
}

Test(pbs_judge, a_wait_for_ports_spoils_no_bulk_output_and_is_not_replayed)
{
    Recording recording = recording_load("pbs/mixed-ports-exhausted.jsonl");
    const Recorded *recorded = &recording.calls[recording.count - 1];
    cr_assert(bytes_has(recorded->output.err, "all reserved ports in use"));
    cr_expect_eq(verdict_on_bulk(&PBS_DIALECT, "qstat -x 6", 0, recorded->output), VERDICT_DATA);
    cr_expect_eq(verdict_on(recorded), VERDICT_DOUBTFUL);
    recording_release(&recording);
}

Test(pbs_judge, without_history_the_bulk_command_drops_x)
{
    Recording recording = recording_load("pbs/nohistory.jsonl");
    Output refusal = recorded_line(&recording, "qstat -fx -Fjson 999")->output;
    cr_expect_eq(verdict_on_bulk(&PBS_DIALECT, "qstat -f -Fjson 4", PBS_WITH_HISTORY, refusal),
                 VERDICT_NEXT_VARIANT);
    cr_expect_eq(verdict_on_bulk(&PBS_DIALECT, "qstat -f -Fjson 4", PBS_WITHOUT_HISTORY, refusal),
                 VERDICT_DOUBTFUL);
    cr_expect_eq(verdict_on(recorded_line(&recording, "qstat -x -f 999")), VERDICT_DATA);
    cr_expect_eq(verdict_on(recorded_line(&recording, "qstat -x")), VERDICT_DOUBTFUL);
    Output unknown = recorded_line(&recording, "qstat -f 999")->output;
    for (int has_x = 0; has_x < 2; has_x++) {
        Classified call = classify_line(&PBS_DIALECT, has_x ? "qstat -x -f 999" : "qstat -f 999");
        Cut cut = cut_output(&call, PBS_WITHOUT_HISTORY, NULL, unknown);
        Answer answer = {0};
        cr_expect_eq(assemble_from(&call, &cut, &answer), has_x ? NOT_SLICEABLE : ASSEMBLED);
        expect_output(has_x ? (Output){0} : unknown, answer_output(&answer), "no history");
        answer_release(&answer);
        cut_release(&cut);
        classified_release(&call);
    }
    recording_release(&recording);
}
