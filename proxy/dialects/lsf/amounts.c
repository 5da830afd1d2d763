#include "proxy/dialects/lsf/amounts.h"

#include <ctype.h>

enum { THOUSAND = 1000, MINUTE_SECONDS = 60 };

/* Takes a decimal number, in thousandths, and the blanks after it. */
static bool take_thousandths(Bytes *rest, int64_t *thousandths)
{
    uint64_t whole = 0;
    *rest = bytes_trim(*rest);
    if (!bytes_take_number(rest, &whole) || whole > UINT64_C(1) << 40)
        return false;
    *thousandths = (int64_t)whole * THOUSAND;
    if (bytes_take_prefix(rest, "."))
        for (int64_t place = THOUSAND / 10; rest->size && isdigit((unsigned char)rest->data[0]);
             place /= 10) {
            *thousandths += place * (rest->data[0] - '0');
            *rest = bytes_after(*rest, 1);
        }
    *rest = bytes_trim(*rest);
    return true;
}

int64_t lsf_read_bytes(Bytes text)
{
    static const char UNITS[] = "KMGT";
    int64_t thousandths = 0;
    if (!take_thousandths(&text, &thousandths) || !text.size)
        return 0;
    for (int i = 0; UNITS[i]; i++) {
        int64_t unit = INT64_C(1) << 10 * (i + 1);
        if (text.data[0] == UNITS[i] && thousandths <= INT64_MAX / unit)
            return thousandths * unit / THOUSAND;
    }
    return 0;
}

int64_t lsf_read_milliseconds(Bytes text)
{
    int64_t thousandths = 0;
    if (!take_thousandths(&text, &thousandths))
        return 0;
    return bytes_starts(text, "second") ? thousandths
           : bytes_starts(text, "min")  ? thousandths * MINUTE_SECONDS
                                        : 0;
}

/* A value is a number and maybe a unit, and a time may go on `of HOST`. */
static Bytes take_limit(Bytes *values)
{
    Bytes limit = *values;
    Bytes word = {0};
    bytes_take_word(values, &word);
    for (Bytes next; (next = bytes_trim(*values)).size &&
                     (bytes_is(word, "of") || !isdigit((unsigned char)next.data[0]));)
        bytes_take_word(values, &word);
    return limit;
}

void lsf_read_limits(Bytes names, Bytes values, JobResources *resources)
{
    for (Bytes name; bytes_take_word(&names, &name) && bytes_ends(name, "LIMIT");) {
        Bytes limit = take_limit(&values);
        if (bytes_is(name, "RUNLIMIT"))
            resources->time_limit_seconds = lsf_read_milliseconds(limit) / THOUSAND;
        else if (bytes_is(name, "MEMLIMIT"))
            resources->memory_bytes = lsf_read_bytes(limit);
    }
}
