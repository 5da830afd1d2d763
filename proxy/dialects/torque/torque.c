#include "proxy/dialects/torque/torque.h"

#include "proxy/dialects/pbs_family/costs.h"
#include "proxy/dialects/pbs_family/notice.h"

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
    Bytes rest = err;
    for (Bytes line, number; status == 0 && bytes_take_line(&rest, &line);) {
        Bytes notice = bytes_head(err, err.size - rest.size - line.size);
        if ((bytes_take_prefix(&line, "Version: ") || bytes_take_prefix(&line, "version: ")) &&
            bytes_take_word(&line, &number)) {
            buffer_printf(version, "Torque %.*s", BYTES_ARG(number));
            describe_notice(out, notice, version);
            return true;
        }
    }
    return false;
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

static Tariff own_tariff(const Call *call, size_t job_bytes)
{
    /* Each id gets a connection of its own. */
    if (call->operand_count)
        return (Tariff){PBS_SERVER_STATUS_BYTES, PBS_CONNECTION_BYTES + job_bytes, SCOPE_IDS};
    if (call->listing == LISTS_NO_JOBS)
        return (Tariff){PBS_QUERY_BYTES, 0, SCOPE_IDS};
    bool server_selects = call->options == TORQUE_LONG_TABLE && call->listing == LISTS_MY_JOBS;
    return (Tariff){PBS_QUERY_BYTES, job_bytes, server_selects ? SCOPE_USER : SCOPE_CLUSTER};
}

/* A row is taken to cost a whole record, as it does in the versions that send all attributes. */
static Tariff tariff(const Invocation *invocation, const Call *call, QueryKind kind)
{
    if (kind == QUERY_OWN)
        return own_tariff(call, call->options == TORQUE_ID_LINES ? PBS_ID_BYTES : PBS_RECORD_BYTES);
    Scope listed = invocation->user ? SCOPE_USER : SCOPE_CLUSTER;
    return (Tariff){PBS_QUERY_BYTES, PBS_RECORD_BYTES, kind == QUERY_BULK ? call->scope : listed};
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
    .job_list_command = torque_job_list_command,
    .read_job_list = torque_read_job_list,
    .outcome_command = torque_xml_command,
    .read_outcomes = torque_read_outcomes,
    .details_command = torque_xml_command,
    .read_details = torque_read_details,
    .tariff = tariff,
    .count_command = pbs_count_command,
    .read_counts = pbs_read_counts,
    .parse_id = pbs_parse_id,
};
