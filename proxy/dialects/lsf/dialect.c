#include "proxy/dialects/lsf/lsf.h"

#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/lsf/ids.h"

#include <strings.h>

static const char *const IBM_NAMES[] = {"Spectrum LSF", "Platform LSF", NULL};
static const char *const OPENLAVA_NAMES[] = {"openlava ", "OpenLava ", "volclava ", NULL};

static const char *const OUTPUT_VARIABLES[] = {
    "LSF_*", "LSB_*", "TZ", "POSIXLY_CORRECT", "LANG", "LC_ALL", "LC_MESSAGES", "LC_TIME", NULL,
};

/* What LSF sets for each job, and what only bsub reads. */
static const char *const IDLE_VARIABLES[] = {
    "LSB_ACCT_FILE",
    "LSB_AFFINITY_*",
    "LSB_BATCH_JID",
    "LSB_BIND_*",
    "LSB_CHK*",
    "LSB_DJOB_*",
    "LSB_EFFECTIVE_*",
    "LSB_ERRORFILE",
    "LSB_EXEC_*",
    "LSB_EXIT_*",
    "LSB_HOSTS",
    "LSB_INTERACTIVE",
    "LSB_JOBEXIT_*",
    "LSB_JOBFILENAME",
    "LSB_JOBGROUP",
    "LSB_JOBID",
    "LSB_JOBINDEX*",
    "LSB_JOBNAME",
    "LSB_JOBPID",
    "LSB_JOBRES_*",
    "LSB_JOB_*",
    "LSB_MAX_NUM_*",
    "LSB_MCPU_HOSTS",
    "LSB_OUTDIR",
    "LSB_OUTPUTFILE",
    "LSB_PROJECT_NAME",
    "LSB_QUEUE",
    "LSB_RANK_HOSTFILE",
    "LSB_RES_GET_*",
    "LSB_STDOUT_DIRECT",
    "LSB_SUB_*",
    "LSB_TRAPSIGS",
    "LSB_UNIXGROUP*",
    "LSF_EAUTH_*",
    "LSF_INVOKE_CMD",
    "LSF_JOB_*",
    NULL,
};

/* Without it, commands wait for ever for a daemon that is down. */
static const char *const QUERY_ENVIRONMENT[] = {"LSB_NTRIES=1", NULL};

/* Lines of a long record that come and go as usage is sampled. */
static const char *const USAGE_LINES[] = {
    "Resource usage collected",
    "The CPU time used is",
    "MEM: ",
    "PGID: ",
    "MEMORY USAGE:",
    "IDLE_FACTOR",
    NULL,
};

bool lsf_is_ibm(const Invocation *invocation)
{
    return has_any(bytes_of(invocation->version), IBM_NAMES);
}

static bool find_product(Bytes text, Buffer *version)
{
    Bytes line;
    while (bytes_take_line(&text, &line)) {
        if (has_any(line, IBM_NAMES) || has_any(line, OPENLAVA_NAMES)) {
            buffer_set(version, bytes_trim(line));
            return true;
        }
    }
    return false;
}

/* volclava prints its version on stdout, the others on stderr. */
static bool recognise(Bytes out, Bytes err, int status, Buffer *version)
{
    return status >= 0 && (find_product(out, version) || find_product(err, version));
}

static void output_files(const Invocation *invocation, Words *paths)
{
    const char *folder = environment_get(invocation->environment, "LSF_ENVDIR");
    words_adopt(paths, formatted("%s/lsf.conf", folder ? folder : "/etc"));
}

bool lsf_setting_is_on(const Invocation *invocation, const char *name)
{
    Words files = {0};
    Buffer value = {0};
    output_files(invocation, &files);
    read_setting(invocation, files.items[0], name, &value);
    bool is_on = strcasecmp(buffer_text(&value), "y") == 0;
    buffer_release(&value);
    words_release(&files);
    return is_on;
}

static bool line_ticks(const Call *call, Bytes line)
{
    (void)call;
    return has_any(line, USAGE_LINES);
}

const Dialect LSF_DIALECT = {
    .name = "lsf",
    .title = "LSF",
    .probe_program = "bjobs",
    .probe_argument = "-V",
    .recognise = recognise,
    .output_variables = OUTPUT_VARIABLES,
    .idle_variables = IDLE_VARIABLES,
    .output_files = output_files,
    .query_environment = QUERY_ENVIRONMENT,
    .classify = lsf_classify,
    .judge = lsf_judge,
    .bulk_command = lsf_bulk_command,
    .cut = lsf_cut,
    .assemble = lsf_assemble,
    .line_ticks = line_ticks,
    .submitted_jobs = lsf_submitted_jobs,
    .changed_jobs = lsf_changed_jobs,
    .job_list_command = lsf_job_list_command,
    .read_job_list = lsf_read_job_list,
    .outcome_command = lsf_outcome_command,
    .read_outcomes = lsf_read_outcomes,
    .history_command = lsf_history_command,
    .details_command = lsf_details_command,
    .read_details = lsf_read_details,
    .watch_command = lsf_watch_command,
    .read_watch = lsf_read_job_list,
    .tariff = lsf_tariff,
    .count_command = lsf_count_command,
    .read_counts = lsf_read_counts,
    .parse_id = lsf_parse_id,
};
