#include "proxy/dialects/slurm/amounts.h"

enum { THOUSAND = 1000, SIXTY = 60, HOURS_IN_DAY = 24, UNIT_STEP = 1024 };

int64_t slurm_whole_number(Bytes text)
{
    uint64_t number = 0;
    return bytes_take_number(&text, &number) && !text.size ? (int64_t)number : 0;
}

/* Takes digits and any decimals after them. */
static bool take_decimal(Bytes *rest, double *value)
{
    enum { BASE = 10 };
    uint64_t whole;
    if (!bytes_take_number(rest, &whole))
        return false;
    uint64_t decimals = 0;
    double scale = 1;
    if (bytes_take_prefix(rest, ".")) {
        size_t before = rest->size;
        bytes_take_number(rest, &decimals);
        for (size_t i = rest->size; i < before; i++)
            scale *= BASE;
    }
    *value = (double)whole + (double)decimals / scale;
    return true;
}

static int64_t rounded(double value)
{
    static const double HALF = 0.5;
    return value < (double)(INT64_MAX / 2) ? (int64_t)(value + HALF) : 0;
}

int64_t slurm_milliseconds(Bytes text)
{
    double days = 0;
    if (bytes_has(text, "-") && !(take_decimal(&text, &days) && bytes_take_prefix(&text, "-")))
        return 0;
    double seconds = 0;
    for (double part; take_decimal(&text, &part); bytes_take_prefix(&text, ":"))
        seconds = seconds * SIXTY + part;
    return text.size ? 0 : rounded((days * HOURS_IN_DAY * SIXTY * SIXTY + seconds) * THOUSAND);
}

static int64_t read_size(Bytes text)
{
    double value;
    if (!take_decimal(&text, &value) || text.size > 1)
        return 0;
    if (!text.size)
        return rounded(value);
    for (const char *unit = "KMGTP"; *unit; unit++) {
        value *= UNIT_STEP;
        if (*unit == text.data[0])
            return rounded(value);
    }
    return 0;
}

int64_t slurm_resource(Bytes list, const char *name)
{
    for (Bytes item; bytes_take_field(&list, ',', &item);)
        if (bytes_take_prefix(&item, name))
            return read_size(item);
    return 0;
}
