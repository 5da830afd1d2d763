#include "proxy/dialects/lsf/messages.h"

#include "proxy/dialects/common.h"
#include "proxy/dialects/lsf/ids.h"

#include <ctype.h>

#define ODD_NAME_ENDING ": Bad job array index list."

static const char *const WAIT_ENDINGS[] = {"Please wait ...", "Please wait...", "still trying", NULL};

static const char *const OUTAGE_PHRASES[] = {
    "Connection refused",
    "Failed in an LSF library call",
    "Failed in an lsf library call",
    "LIM is down",
    "LSF is down",
    "Cannot connect to",
    "Cannot locate master LIM",
    "Communication time out",
    "Timeout on connect",
    "not responding",
    "Internal library error",
    "XDR encode/decode error",
    "End of file",
    "Bad protocol",
    "Master batch daemon",
    "Batch system concurrent query limit",
    NULL,
};

static bool asks_to_wait(Bytes text)
{
    if (!text.size || !isalpha((unsigned char)text.data[0]) || bytes_starts(text, "Job <"))
        return false;
    for (const char *const *ending = WAIT_ENDINGS; *ending; ending++)
        if (bytes_ends(text, *ending))
            return true;
    return bytes_starts(text, "Batch system concurrent query limit");
}

/* "No unfinished job found in queue <short>", "No matching job found" and the like. */
static bool says_no_jobs(Bytes text)
{
    return bytes_starts(text, "No ") && bytes_has(text, " job") && bytes_has(text, " found");
}

/* A long record also starts with "Job <12>", but names its user. */
static bool says_not_found(Bytes text)
{
    if (bytes_starts(text, "Job array "))
        return bytes_has(text, " is not found");
    if (!bytes_starts(text, "Job <"))
        return false;
    Bytes rest = bytes_after(text, bytes_find(text, ">"));
    return !bytes_starts(rest, ">,") &&
           (bytes_has(rest, "> is not found") || bytes_ends(rest, "> is not a job array"));
}

static JobKey missing_id(Bytes text)
{
    JobKey job = bytes_take_prefix(&text, "Job <") ? lsf_take_id(&text) : JOB_NONE;
    return bytes_is(text, "> is not found") ? job : JOB_NONE;
}

LsfMessage lsf_message_in_output(Bytes line)
{
    LsfMessage message = {.says = SAYS_OTHER, .missing = JOB_NONE};
    if (!line.size || !isalpha((unsigned char)line.data[0]))
        return message;
    Bytes text = bytes_trim(line);
    if (says_no_jobs(text) || says_not_found(text)) {
        message.says = SAYS_NOTHING_FOUND;
        message.missing = missing_id(text);
    } else if (asks_to_wait(text)) {
        message.says = SAYS_PLEASE_WAIT;
    }
    return message;
}

LsfMessage lsf_message_in_errors(Bytes line)
{
    LsfMessage message = lsf_message_in_output(line);
    Bytes text = bytes_trim(line);
    if (bytes_ends(text, ODD_NAME_ENDING)) {
        message.says = SAYS_ODD_NAME;
        message.odd_name = bytes_head(text, text.size - (sizeof ODD_NAME_ENDING - 1));
    } else if (message.says == SAYS_OTHER && bytes_has(text, "LIM configuration is not ready")) {
        message.says = SAYS_NOT_READY;
    } else if (message.says == SAYS_OTHER && has_any(text, OUTAGE_PHRASES)) {
        message.says = SAYS_OUTAGE;
    }
    return message;
}
