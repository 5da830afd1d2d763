#include "proxy/cache/fetch/compare.h"

#include "common/log.h"
#include "common/table.h"

#include <ctype.h>

enum { QUOTED_BYTES = 40, QUOTED_BEFORE = 15 };

static bool take_steady_line(const Request *request, Bytes *rest, Bytes *line)
{
    while (bytes_take_line(rest, line))
        if (!request->dialect->line_ticks || !request->dialect->line_ticks(&request->call, *line))
            return true;
    *line = (Bytes){0};
    return false;
}

static size_t digits_at(Bytes line, size_t start)
{
    size_t end = start;
    while (end < line.size && isdigit((unsigned char)line.data[end]))
        end++;
    return end - start;
}

/* A job 12 must not make the clock time 09:12:30 look steady. */
static bool names_a_job(const NumberTable *jobs, Bytes line, size_t start, size_t size)
{
    Bytes digits = bytes_after(line, start);
    uint64_t number = 0;
    bool is_time = (start && line.data[start - 1] == ':') || bytes_starts(bytes_after(digits, size), ":");
    return !is_time && digits.data[0] != '0' && bytes_take_number(&digits, &number) &&
           numbers_find(jobs, number);
}

/* Returns false with `*at` where they part in `real`. */
static bool lines_agree(const NumberTable *jobs, Bytes real, Bytes other, size_t *at)
{
    size_t other_at = 0;
    for (*at = 0; *at < real.size && other_at < other.size;) {
        size_t size = digits_at(real, *at);
        size_t other_size = digits_at(other, other_at);
        if (!size || !other_size) {
            if (real.data[*at] != other.data[other_at])
                return false;
            size = other_size = 1;
        } else if (!bytes_equal((Bytes){real.data + *at, size}, (Bytes){other.data + other_at, other_size}) &&
                   (names_a_job(jobs, real, *at, size) || names_a_job(jobs, other, other_at, other_size))) {
            return false;
        }
        *at += size;
        other_at += other_size;
    }
    return *at == real.size && other_at == other.size;
}

static void quote(Buffer *text, Bytes line, size_t at)
{
    buffer_add_char(text, '"');
    add_printable(text,
                  bytes_head(bytes_after(line, at > QUOTED_BEFORE ? at - QUOTED_BEFORE : 0), QUOTED_BYTES));
    buffer_add_char(text, '"');
}

bool outputs_agree(const Request *request, Bytes real, Bytes other, Buffer *difference)
{
    NumberTable jobs = {0};
    for (size_t i = 0; i < request->call.operand_count; i++) {
        JobKey job = request->call.operands[i].job;
        numbers_put(&jobs, job_number(job));
        if (job_is_task(job) && job_task_index(job))
            numbers_put(&jobs, job_task_index(job));
    }
    Bytes real_line = {0};
    Bytes other_line = {0};
    size_t at = 0;
    bool agree = true;
    for (bool has_more = true; agree && has_more;) {
        has_more = take_steady_line(request, &real, &real_line);
        take_steady_line(request, &other, &other_line);
        agree = lines_agree(&jobs, real_line, other_line, &at);
    }
    numbers_release(&jobs);
    if (!agree && difference) {
        buffer_add_text(difference, "the real command printed ");
        quote(difference, real_line, at);
        buffer_add_text(difference, " where the bulk output gave ");
        quote(difference, other_line, at);
    }
    return agree;
}

static uint64_t steady_letters(const Request *request, Bytes output)
{
    uint64_t sum = 0;
    for (Bytes line; take_steady_line(request, &output, &line);)
        for (size_t i = 0; i < line.size; i++)
            sum += isalpha((unsigned char)line.data[i]) ? number_hash((unsigned char)line.data[i], 0) : 0;
    return sum;
}

bool outputs_show_same_state(const Request *request, Bytes one, Bytes other)
{
    return bytes_equal(one, other) || steady_letters(request, one) == steady_letters(request, other);
}
