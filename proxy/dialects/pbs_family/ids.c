#include "proxy/dialects/pbs_family/ids.h"

#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* qstat refuses a longer number as malformed. */
#define LARGEST_NUMBER UINT64_C(999999999999)

static const PbsId NO_ID = {.key = JOB_NONE};

static JobKey take_key(Bytes *rest)
{
    uint64_t number = 0;
    uint64_t task = 0;
    if (!take_job_number(rest, &number) || number > LARGEST_NUMBER)
        return JOB_NONE;
    if (!bytes_take_prefix(rest, "["))
        return job_plain(number);
    if (bytes_take_prefix(rest, "]"))
        return job_array(number);
    return take_job_number(rest, &task) && bytes_take_prefix(rest, "]") ? job_task(number, task) : JOB_NONE;
}

static bool is_host_name(Bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && name.data[i] != '-' && name.data[i] != '_' &&
            name.data[i] != '.')
            return false;
    return name.size > 0;
}

PbsId pbs_read_typed_id(Bytes text)
{
    JobKey key = take_key(&text);
    if (text.size && !(bytes_take_prefix(&text, ".") && is_host_name(text)))
        return NO_ID;
    return (PbsId){key, text};
}

PbsId pbs_read_shown_id(Bytes text)
{
    if (!bytes_ends(text, "*"))
        return pbs_read_typed_id(text);
    JobKey key = take_key(&text);
    bool is_whole = bytes_take_prefix(&text, ".") || (key != job_family(key) && text.size == 1);
    return is_whole ? (PbsId){key, text} : NO_ID;
}

JobKey pbs_parse_id(Bytes text)
{
    return pbs_read_typed_id(text).key;
}

void pbs_add_id(Words *args, JobKey key)
{
    if (job_is_task(key))
        words_adopt(args, formatted("%" PRIu64 "[%" PRIu64 "]", job_number(key), job_task_index(key)));
    else
        words_adopt(args, formatted("%" PRIu64 "%s", job_number(key), job_is_array(key) ? "[]" : ""));
}

Bytes short_host(Bytes host)
{
    return bytes_head(host, bytes_find(host, "."));
}

/* Also reads `12@server`, and an index range as its whole array. */
static Naming read_operand(Bytes text, JobKey *key)
{
    Bytes id = bytes_head(text, bytes_find(text, "@"));
    *key = pbs_parse_id(id);
    if (*key != JOB_NONE)
        return id.size == text.size ? NAMES_JOBS : NAMES_ROUTED_JOBS;
    if (text.size && (isalpha((unsigned char)text.data[0]) || text.data[0] == '@'))
        return NAMES_DESTINATIONS;
    uint64_t number = 0;
    if (take_job_number(&id, &number) && bytes_starts(id, "["))
        *key = job_array(number);
    return NAMES_UNREAD;
}

Naming pbs_add_operand(Call *call, const char *operand)
{
    JobKey key = JOB_NONE;
    Naming naming = read_operand(bytes_of(operand), &key);
    if (key != JOB_NONE)
        call_add_operand(call, key, key, bytes_of(operand));
    return naming;
}

void pbs_submitted_jobs(const char *command, Bytes output, JobKeys *jobs)
{
    if (strcmp(command, "qsub") != 0)
        return;
    for (Bytes line, word; bytes_take_line(&output, &line);) {
        bool is_interactive = bytes_take_prefix(&line, "qsub: waiting for job ");
        bool may_grow = !bytes_ends(line, "\n");
        if (!bytes_take_word(&line, &word) || (bytes_trim(line).size && !is_interactive))
            continue;
        JobKey key = take_key(&word);
        if (key != JOB_NONE && (word.size ? bytes_starts(word, ".") : !may_grow)) {
            keys_add(jobs, key);
            return; /* qsub makes one job, and with -I the job's own output follows */
        }
    }
}

bool pbs_changed_jobs(const Invocation *invocation, const ChangeGrammar *grammars, JobKeys *jobs)
{
    while (grammars->command && strcmp(grammars->command, invocation->command) != 0)
        grammars++;
    if (!grammars->command)
        return false;
    bool expects_destination = strcmp(invocation->command, "qmove") == 0;
    Options options = options_of(invocation, grammars->letters, NULL);
    for (int code; (code = options_next(&options)) != OPTION_END;) {
        if (code == OPTION_INVALID)
            return false;
        if (code != OPTION_OPERAND)
            continue;
        JobKey key = JOB_NONE;
        read_operand(bytes_of(options.value), &key);
        if (expects_destination)
            expects_destination = false;
        else if (key == JOB_NONE)
            return false;
        else
            keys_add(jobs, key);
    }
    return true;
}
