/* Inputs written for these tests in the layouts of IBM LSF. None of them came from a real one. */
#include "common/memory.h"
#include "tests/unit/job_members.h"
#include "tests/unit/lsf_versions.h"

#include <time.h>

#define HEADER "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME\n"
#define ROW_71                                                                                               \
    "71      user1   RUN   long       login2      8*rack3-01  *ssemble_a Mar  9 08:15\n"                     \
    "                                             4*rack3-02\n"
#define ROW_72_1 "72      user1   RUN   short      login2      rack1-07    map[1]     Mar  9 08:16\n"
#define ROW_72_2 "72      user1   DONE  short      login2      rack1-08    map[2]     Mar  9 08:16\n"
#define TABLE HEADER ROW_71 ROW_72_1 ROW_72_2
#define BUSY "LSF is processing your request. Please wait ...\n"
#define DOWN "LSF is down. Please wait ...\n"

#define RECORD_81                                                                                            \
    "\nJob <81[4]>, Job Name <call_variants_on_a_rather_long_sample_name[4]>, User <us\n"                    \
    "                          er1>, Project <default>, Status <EXIT>, Queue <short>\n"                      \
    "                          , Command <run.sh>\n"                                                         \
    "Tue Mar  9 08:15:00 2021: Submitted from host <login2>, CWD <$HOME>;\n"                                 \
    "Tue Mar  9 08:15:30 2021: [4] started 3 Task(s) on Host(s) <2*rack1-07> <rack1-\n"                      \
    "                          08>, Allocated 3 Slot(s) on Host(s) <2*rack1-07>;\n"                          \
    "Tue Mar  9 08:20:00 2021: Exited with exit code 3. The CPU time used is 1.0 sec\n"                      \
    "                          onds.\n"                                                                      \
    "Tue Mar  9 08:20:00 2021: Completed <exit>.\n"
#define RECORD_82                                                                                            \
    "\nJob <82>, User <user1>, Project <default>, Status <PEND>, Queue <short>, Comman\n"                    \
    "                     d <sleep 5>, Share group charged </user1>\n"                                       \
    "Tue Mar  9 08:21:00: Submitted from host <login2>, CWD <$HOME>;\n"
#define ACCOUNTING_PREFACE                                                                                   \
    "\nAccounting information about jobs that are: \n  - submitted by all users.\n" LSF_RULE
#define ACCOUNTING_SUMMARY "\nSUMMARY:      ( time unit: second ) \n Total number of done jobs:       0\n"

/* A NULL `expected` means that the real command must answer. */
static void expect_slice(Classified call, unsigned variant, const char *bulk, const char *expected)
{
    Cut cut = cut_output(&call, variant, NULL, output_of(bulk, "", 0));
    Answer answer = {0};
    char *label = words_joined(&call.argv);
    cr_expect_eq(assemble_from(&call, &cut, &answer), expected ? ASSEMBLED : NOT_SLICEABLE, "%s", label);
    if (expected)
        expect_output(output_of(expected, "", 0), answer_output(&answer), label);
    free(label);
    answer_release(&answer);
    cut_release(&cut);
    classified_release(&call);
}

Test(lsf_ibm, tables)
{
    expect_slice(on_ibm(ARGV("bjobs", "71")), 0, TABLE, HEADER ROW_71);
    expect_slice(on_ibm(ARGV("bjobs", "-noheader", "72[2]", "71")), 0, TABLE, ROW_71 ROW_72_2);
    expect_slice(on_ibm(ARGV("bjobs", "72[1]")), 0, BUSY BUSY TABLE, HEADER ROW_72_1);
    expect_slice(on_ibm(ARGV("bjobs", "9[3]")), 0,
                 HEADER "9[3]    user1   RUN   q  a  b  x[3] Mar  9 08:16\n",
                 HEADER "9[3]    user1   RUN   q  a  b  x[3] Mar  9 08:16\n");
}

Test(lsf_ibm, only_the_real_command_calls_a_job_gone)
{
    expect_slice(on_ibm(ARGV("bjobs", "70")), 0, TABLE, NULL);
    expect_slice(on_ibm(ARGV("bjobs", "71", "72[3]")), 0, TABLE, NULL);
    expect_slice(on_ibm(ARGV("bjobs", "100000071")), 0, TABLE, NULL);
}

Test(lsf_ibm, a_setting_that_may_change_an_ended_jobs_status_is_left_to_the_real_command)
{
    const char *const *environment = ARGV("LSB_BJOBS_CONSISTENT_EXIT_CODE=Y");
    expect_slice(classify_argv(&LSF_DIALECT, IBM, ARGV("bjobs", "72[2]"), environment), 0, TABLE, NULL);
    expect_slice(classify_argv(&LSF_DIALECT, IBM, ARGV("bjobs", "71"), environment), 0, TABLE, HEADER ROW_71);
    environment = ARGV("LSF_ENVDIR=tests/recordings/lsf");
    expect_slice(classify_argv(&LSF_DIALECT, IBM, ARGV("bjobs", "72[2]"), environment), 0, TABLE, NULL);
    environment = ARGV("LSF_ENVDIR=tests/recordings/lsf", "LSB_BJOBS_CONSISTENT_EXIT_CODE=N");
    expect_slice(classify_argv(&LSF_DIALECT, IBM, ARGV("bjobs", "72[2]"), environment), 0, TABLE,
                 HEADER ROW_72_2);
}

Test(lsf_ibm, a_sites_own_columns_are_not_cut)
{
    expect_slice(on_ibm(ARGV("bjobs", "71")), 0, "SLOTS JOBID STAT\n71 5 RUN\n", NULL);
    expect_slice(on_ibm(ARGV("bjobs", "72[1]")), 0, "JOBID STAT\n72 RUN\n", NULL);
}

Test(lsf_ibm, key_columns_are_stripped_and_widths_kept)
{
    const char *bulk = "JOBID^JOBINDEX^STAT^    JOB_NAME^EXIT_CODE\n"
                       "71^0^RUN^       a^b c^    -    \n"
                       "72^1^EXIT^      map[1]^3        \n"
                       "72^2^DONE^      map[2]^    -    \n";
    const char *fields = "job_name:-12 exit_code:9 delimiter='^'";
    expect_slice(on_ibm(ARGV("bjobs", "-o", fields, "71")), 0, bulk,
                 "    JOB_NAME^EXIT_CODE\n       a^b c^    -    \n");
    expect_slice(on_ibm(ARGV("bjobs", "-noheader", "-o", fields, "72[1]")), 0, bulk,
                 "      map[1]^3        \n");
    expect_slice(on_ibm(ARGV("bjobs", "-o", "stat", "-noheader", "71")), 0,
                 "JOBID JOBINDEX STAT STAT\n71 0 RUN RUN\n", "RUN\n");
    expect_slice(on_ibm(ARGV("bjobs", "-o", "user delimiter=\"|\"", "72[2]")), 1,
                 "JOBID|STAT|JOB_NAME|STAT|JOBID|USER\n72|RUN|a|b[1]|RUN|72|x\n72|RUN|a|b[2]|RUN|72|y\n",
                 "USER\ny\n");
}

Test(lsf_ibm, a_value_with_a_newline_spoils_no_other_answer)
{
    const char *bulk =
        "JOBID JOBINDEX STAT COMMAND\n71 0 RUN echo\nmore\n72 0 RUN true\n73 0 RUN x\n71 0 DONE y\n";
    expect_slice(on_ibm(ARGV("bjobs", "-o", "command", "71")), 0, bulk, NULL);
    expect_slice(on_ibm(ARGV("bjobs", "-o", "command", "72")), 0, bulk, "COMMAND\ntrue\n");
}

#define OPENING(count) "{\n  \"COMMAND\":\"bjobs\",\n  \"JOBS\":" #count ",\n  \"RECORDS\":[\n    {\n"
#define JSON(count, records) OPENING(count) records "    }\n  ]\n}\n"
#define NEXT "    },\n    {\n"
#define KEYS(state, index) "      \"STAT\":\"" state "\",\n      \"JOBINDEX\":\"" index "\",\n"
#define MEMBERS(id, code) "      \"JOBID\":\"" id "\",\n      \"EXIT_CODE\":\"" code "\"\n"

Test(lsf_ibm, json)
{
    const char *bulk = JSON(3, KEYS("RUN", "0") MEMBERS("71", "") NEXT KEYS("EXIT", "1") MEMBERS("72", "3")
                                   NEXT KEYS("EXIT", "2") MEMBERS("72", "4"));
    expect_slice(on_ibm(ARGV("bjobs", "-json", "-o", "jobid exit_code", "72[2]", "71")), 0, bulk,
                 JSON(2, MEMBERS("71", "") NEXT MEMBERS("72", "4")));
}

Test(lsf_ibm, wrapped_records)
{
    const char *bulk = RECORD_81 LSF_RULE RECORD_82 "\n";
    expect_slice(on_ibm(ARGV("bjobs", "-l", "81[4]")), 0, bulk, RECORD_81 "\n");
    expect_slice(on_ibm(ARGV("bjobs", "-l", "82")), 0, bulk, RECORD_82 "\n");
    expect_slice(on_ibm(ARGV("bjobs", "-l", "82", "81")), 0, bulk, bulk);
}

Test(lsf_ibm, verdicts)
{
    const char *const *listing = ARGV("bjobs", "-w", "-u", "user1");
    const char *const *accounting = ARGV("bacct", "-f", "-", "-l", "81[4]");
    const struct {
        const char *const *argv;
        Output output;
        Verdict verdict;
    } cases[] = {
        {listing, output_of(TABLE, "", 0), VERDICT_DATA},
        {listing, output_of("", "No unfinished job found\n", 0), VERDICT_DATA},
        {listing, output_of("", "No unfinished job found\n", 255), VERDICT_DATA},
        {listing, output_of("", "", 0), VERDICT_DOUBTFUL},
        {listing, output_of(HEADER, "", 0), VERDICT_DOUBTFUL},
        {listing, output_of(BUSY TABLE, "", 0), VERDICT_DOUBTFUL},
        {listing, output_of(TABLE, BUSY, 0), VERDICT_DOUBTFUL},
        {listing, output_of("The cluster is being serviced.\n", "", 0), VERDICT_DOUBTFUL},
        {listing, output_of(DOWN, "", 0), VERDICT_FAILED},
        {listing, output_of("", "Cannot connect to LSF. Please wait...\n", 255), VERDICT_FAILED},
        {listing, output_of(HEADER "71      user1   RU", "", 0), VERDICT_FAILED},
        {listing, output_of(TABLE, "", -1), VERDICT_FAILED},
        {ARGV("bjobs", "-o", "stat", "-noheader", "71"), output_of(BUSY, "", 0), VERDICT_FAILED},
        {ARGV("bjobs", "-o", "stat", "-noheader", "71"), output_of(BUSY "RUN\n", "", 0), VERDICT_DOUBTFUL},
        {ARGV("bjobs", "-json", "-o", "jobid exit_code"), output_of(JSON(2, MEMBERS("71", "")), "", 0),
         VERDICT_DOUBTFUL},
        {ARGV("bjobs", "-json", "-o", "jobid"), output_of("{\n  \"JOBS\":1,\n  \"RECORDS\":[\n", "", 0),
         VERDICT_FAILED},
        {ARGV("bqueues"), output_of(DOWN, "", 0), VERDICT_FAILED},
        {accounting, output_of(ACCOUNTING_PREFACE RECORD_81 LSF_RULE ACCOUNTING_SUMMARY, "", 0),
         VERDICT_DATA},
        {accounting, output_of(ACCOUNTING_PREFACE RECORD_81, "", 0), VERDICT_FAILED},
        {accounting,
         output_of("",
                   "ls_getclustername(): Slave LIM configuration is not ready yet. Please give file name.\n",
                   255),
         VERDICT_PASSING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified call = on_ibm(cases[i].argv);
        Judged judged = judge_output(&call, cases[i].output);
        cr_expect_eq(judged.verdict, cases[i].verdict, "case %zu: verdict %d", i, judged.verdict);
        judged_release(&judged);
        classified_release(&call);
    }
}

Test(lsf_ibm, accounting_tells_which_records_are_missing)
{
    Classified call = on_ibm(ARGV("bacct", "-l", "81[4]", "81[5]"));
    Judged judged =
        judge_output(&call, output_of(ACCOUNTING_PREFACE RECORD_81 LSF_RULE ACCOUNTING_SUMMARY, "", 0));
    cr_expect(call.call.accounting && call.call.reads_files);
    cr_expect_eq(judged_presence(&judged, job_task(81, 4)), SHOWN_ENDED);
    cr_expect_eq(judged_presence(&judged, job_task(81, 5)), SHOWN_ABSENT);
    judged_release(&judged);
    classified_release(&call);
}

Test(lsf_ibm, a_version_without_jobindex_gets_the_next_variant)
{
    Classified call = on_ibm(ARGV("bjobs", "-o", "stat", "71"));
    Output refusal = output_of("", "<jobindex> in the format string is not a valid field name.\n", 255);
    Cut cut = cut_output(&call, 0, NULL, refusal);
    Collected list = collect_job_list(&call, 0, refusal);
    cr_expect_eq(cut.verdict, VERDICT_NEXT_VARIANT);
    cr_expect_eq(list.verdict, VERDICT_NEXT_VARIANT);
    collected_release(&list);
    cut_release(&cut);
    classified_release(&call);
}

Test(lsf_ibm, job_list_by_fields)
{
    Classified call = on_ibm(ARGV("bjobs"));
    Collected list = collect_job_list(
        &call, 0,
        output_of("JOBID|JOBINDEX|STAT|USER|QUEUE|EXIT_CODE|EXEC_HOST|SUBMIT_TIME|START_TIME|FINISH_TIME|"
                  "RUN_TIME|CPU_USED|MAX_MEM|EXIT_REASON|PEND_REASON|JOB_NAME\n"
                  "71|0|UNKWN|user1|long|-|8*n1:4*n2|Mar  9 08:15|Mar  9 08:16|Mar 12 08:16 L|"
                  "9 second(s)|1.0 second(s)|5 Mbytes|-|-|a|b\n"
                  "72|2|EXIT|user1|short|3|n1|Mar  9 08:15|Mar  9 08:16|Mar  9 08:20 L|"
                  "270 second(s)|2.5 second(s)|1.5 Gbytes|TERM_MEMLIMIT: job killed|-|map[2]\n",
                  "", 0));
    cr_assert(list.verdict == VERDICT_DATA && list.count == 2);
    const JobInfo *live = collected_job(&list, job_plain(71));
    const JobInfo *ended = collected_job(&list, job_task(72, 2));
    cr_assert(live && ended);
    expect_bytes(live->name, "a|b");
    expect_bytes(live->hosts, "n1,n2");
    cr_expect(live->state == JOB_RUNNING && !live->end_time && !live->has_exit_status);
    cr_expect(ended->state == JOB_FAILED && ended->has_exit_status && ended->exit_status == 3);
    expect_fate(&list, ended->key, "failed out_of_memory 0|TERM_MEMLIMIT: job killed");
    expect_resources(&list, ended->key, "0 0 0|270 2500 1572864");
    expect_resources(&list, live->key, "0 0 0|0 0 0");
    cr_expect_eq(ended->submit_time % 86400, 8 * 3600 + 15 * 60);
    int64_t age = time(NULL) - ended->end_time;
    cr_expect(age >= -86400 && age <= 366 * 86400);
    collected_release(&list);
    classified_release(&call);
}

Test(lsf_ibm, job_list_by_long_records)
{
    Classified call = on_ibm(ARGV("bjobs"));
    Collected list = collect_job_list(&call, 1, output_of(RECORD_81 LSF_RULE RECORD_82 "\n", "", 0));
    cr_assert(list.verdict == VERDICT_DATA && list.count == 2);
    const JobInfo *job = &list.jobs[0];
    expect_bytes(job->id, "81[4]");
    expect_bytes(job->user, "user1");
    expect_bytes(job->hosts, "rack1-07,rack1-08");
    cr_expect(job->state == JOB_FAILED && job->exit_status == 3);
    cr_expect_eq(job->submit_time, 1615277700);
    cr_expect_eq(job->end_time - job->start_time, 270);
    expect_bytes(list.jobs[1].name, "sleep 5");
    collected_release(&list);
    classified_release(&call);
}

#define SUBMITTED(id)                                                                                        \
    "\nJob <" id ">, User <user1>, Project <p>, Status <EXIT>, Queue <q>, Command <true>\n"                  \
    "Tue Mar  9 08:15:00: Submitted from host <h>, CWD </data>, "
#define ENDING(why)                                                                                          \
    ";\nTue Mar  9 08:20:00: Exited with exit code 130.\nTue Mar  9 08:20:00: Completed <exit>; " why ".\n"

Test(lsf_ibm, details_give_only_paths_that_are_certain)
{
    Classified call = on_ibm(ARGV("bjobs"));
    Collected details = collect_details(
        &call,
        output_of(
            SUBMITTED("1[4]") "Output File (overwrite) <o.%J.%I>, Error File </tmp/%U.err>" ENDING(
                "TERM_OWNER: killed")
                LSF_RULE SUBMITTED("2") "Specified CWD <x/%J>, Output File <o>, Error File </tmp/>" ENDING(
                    "TERM_CWD_NOTEXIST: no CWD")
                    LSF_RULE SUBMITTED("3") "Output File <a>b>, Output Directory </out>" ENDING(
                        "TERM_NEW: who knows") "\n",
            "", 0));
    expect_paths(&details, job_task(1, 4), "/data|/data/o.1.4|");
    expect_paths(&details, job_plain(2), "||/tmp/2.err");
    expect_paths(&details, job_plain(3), "/data||");
    expect_fate(&details, job_task(1, 4), "failed cancelled 2|TERM_OWNER: killed");
    expect_fate(&details, job_plain(2), "failed not_started 2|TERM_CWD_NOTEXIST: no CWD");
    expect_fate(&details, job_plain(3), "failed signal 2|TERM_NEW: who knows");
    collected_release(&details);
    classified_release(&call);
}

Test(lsf_ibm, a_blank_lost_at_a_wrap_hides_no_label)
{
    Classified call = on_ibm(ARGV("bjobs"));
    Collected list =
        collect_job_list(&call, 1,
                         output_of("\nJob <83>, Job Name <x>,\n"
                                   "                     User <user1>, Project <default>, Status\n"
                                   "                     <RUN>, Queue <short>, Command <true>\n\n",
                                   "", 0));
    cr_assert_eq(list.count, 1);
    expect_bytes(list.jobs[0].name, "x");
    cr_expect_eq(list.jobs[0].state, JOB_RUNNING);
    collected_release(&list);
    classified_release(&call);
}

Test(lsf_ibm, a_requeued_jobs_history_is_not_kept)
{
    Classified call = on_ibm(ARGV("bhist", "-l", "81[4]"));
    Judged judged = judge_output(
        &call,
        output_of(RECORD_81
                  "Tue Mar  9 08:20:00 2021: Pending: Requeued job is waiting for rescheduling;\n\n"
                  "Summary of time in seconds spent in various states by  Tue Mar  9 08:20:00 2021\n\n",
                  "", 0));
    cr_expect_eq(judged.verdict, VERDICT_DATA);
    cr_expect_eq(judged.judging.lifetime, KEEP_NEVER);
    judged_release(&judged);
    classified_release(&call);
}
