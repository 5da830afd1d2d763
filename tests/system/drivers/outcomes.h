/* For a driver's own test of how jobs end: from the submit to `qshield jobs ID` and `qshield logs ID`. */
#ifndef QSHIELD_TESTS_OUTCOMES_H
#define QSHIELD_TESTS_OUTCOMES_H

#include "common/memory.h"
#include "tests/system/scheduler/lab.h"

#include <criterion/criterion.h>

#define USE_300_MB "python3 -c 'import time; x = bytearray(300 << 20); time.sleep(80)'"

/* Runs a shell line that submits a job, in the session's directory. Returns the job's number. */
static inline const char *submit_line(const char *line)
{
    const Ran *ran = shimmed(ARGV("sh", "-c", formatted("cd \"$0\" && %s", line), session.directory));
    const char *digits = buffer_text(&ran->out) + strcspn(buffer_text(&ran->out), "0123456789");
    cr_assert(ran->status == 0 && *digits, "%s: %s", line, buffer_text(&ran->err));
    return bytes_copy(bytes_head(bytes_of(digits), strspn(digits, "0123456789")));
}

static inline bool shows(const char *subcommand, const char *id, const char *text)
{
    return bytes_has(buffer_bytes(&shimmed(ARGV("qshield", subcommand, id))->out), text);
}

static inline void await_shown(const char *subcommand, const char *id, const char *text)
{
    WAIT_UNTIL(shows(subcommand, id, text) || (clock_sleep(SECOND / 2), false));
    cr_expect(shows(subcommand, id, text), "no \"%s\" in: %s", text,
              buffer_text(&shimmed(ARGV("qshield", subcommand, id))->out));
}

#endif
