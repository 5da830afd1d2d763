#include "proxy/dialects/torque/torque.h"

const Wording TORQUE_WORDING = {
    .ended_states = "C",
    .messages = (const JobMessage[]){{"qstat: Unknown Job Id Error ", "\n", SHOWN_ABSENT, 153},
                                     {"qstat: Unknown Job Id ", "\n", SHOWN_ABSENT, 153}, /* older versions */
                                     {0}},
    .outage_phrases =
        (const char *const[]){"cannot connect to", "Cannot connect to", "Unable to communicate", "trqauthd",
                              "Communication failure", "End of File", "Premature end of message",
                              "Pbs Server is currently too busy", "Time out", "timed out", NULL},
};

RecordReader *torque_record_reader(const Call *call)
{
    static RecordReader *const readers[] = {
        [TORQUE_SHORT_TABLE] = read_short_table, [TORQUE_LONG_TABLE] = read_long_table,
        [TORQUE_FULL] = read_full_records,       [TORQUE_UNWRAPPED] = read_full_records,
        [TORQUE_XML] = torque_read_xml,          [TORQUE_ID_LINES] = read_id_lines,
    };
    return readers[call->options];
}

static bool recognise(Bytes out, Bytes err, int status, Buffer *version)
{
    Bytes number = {0};
    if (status != 0 || out.size ||
        !(bytes_take_prefix(&err, "Version: ") || bytes_take_prefix(&err, "version: ")) ||
        !bytes_take_word(&err, &number))
        return false;
    buffer_printf(version, "Torque %.*s", BYTES_ARG(number));
    return true;
}

static Verdict judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging)
{
    (void)invocation;
    return judge_records(&TORQUE_WORDING, torque_record_reader(call), reader, judging);
}

static bool line_ticks(const Call *call, Bytes line)
{
    (void)call;
    return bytes_starts(line, "    mtime = ");
}

static bool changed_jobs(const Invocation *invocation, JobKeys *jobs)
{
    /* Without qdel's -c, which clears away all completed jobs. */
    static const ChangeGrammar grammars[] = {
        {"qalter", "a:A:c:e:h:j:k:l:L:m:M:n:N:o:p:qr:S:t:u:v:W:x:"},
        {"qchkpt", ""},
        {"qdel", "ab:m:pW:t:"},
        {"qhold", "h:t:"},
        {"qmove", ""},
        {"qorder", ""},
        {"qrerun", "m:f"},
        {"qrls", "h:t:"},
        {"qsig", "as:"},
        {0},
    };
    return pbs_changed_jobs(invocation, grammars, jobs);
}

const Dialect TORQUE_DIALECT = {
    .name = "torque",
    .title = "Torque",
    .probe_program = "qstat",
    .probe_argument = "--version",
    .recognise = recognise,
    .output_variables = (const char *const[]){"PBS_DEFAULT", "PBS_SERVER", "PBS_QSTAT_*", "PBSDEBUG", "TZ",
                                              "POSIXLY_CORRECT", NULL},
    .classify = torque_classify,
    .judge = judge,
    .bulk_command = torque_bulk_command,
    .cut = torque_cut,
    .assemble = torque_assemble,
    .line_ticks = line_ticks,
    .submitted_jobs = pbs_submitted_jobs,
    .changed_jobs = changed_jobs,
    .job_list_command = torque_roster_command,
    .read_job_list = torque_read_roster,
    .outcome_command = torque_outcome_command,
    .read_outcomes = torque_read_outcomes,
    .parse_id = pbs_parse_id,
};
