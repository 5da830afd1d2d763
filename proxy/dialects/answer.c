#include "proxy/dialects/answer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* glibc writes a pipe or file in blocks of this size, once the next byte no longer fits. */
enum { STDIO_BLOCK = 4096 };

static void flush_up_to(Answer *answer, size_t end)
{
    if (answer->streams != STREAMS_APART)
        buffer_add(&answer->mixed, bytes_after(bytes_head(buffer_bytes(&answer->out), end), answer->flushed));
    answer->flushed = end;
}

void answer_flush(Answer *answer)
{
    flush_up_to(answer, answer->out.size);
}

void answer_out(Answer *answer, Bytes bytes)
{
    buffer_add(&answer->out, bytes);
}

void answer_err(Answer *answer, Bytes bytes)
{
    size_t held = answer->out.size - answer->flushed;
    if (answer->streams == STREAMS_ONE_TERMINAL)
        answer_flush(answer);
    else if (held)
        flush_up_to(answer, answer->flushed + (held - 1) / STDIO_BLOCK * STDIO_BLOCK);
    buffer_add(&answer->err, bytes);
    if (answer->streams != STREAMS_APART)
        buffer_add(&answer->mixed, bytes);
}

static void print_through(void (*add)(Answer *, Bytes), Answer *answer, const char *format, va_list arguments)
{
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        abort();
    add(answer, (Bytes){text, (size_t)length});
    free(text);
}

void answer_outf(Answer *answer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_through(answer_out, answer, format, arguments);
    va_end(arguments);
}

void answer_errf(Answer *answer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_through(answer_err, answer, format, arguments);
    va_end(arguments);
}

Bytes answer_mixed(Answer *answer)
{
    answer_flush(answer);
    return buffer_bytes(&answer->mixed);
}

void answer_release(Answer *answer)
{
    buffer_release(&answer->out);
    buffer_release(&answer->err);
    buffer_release(&answer->mixed);
    *answer = (Answer){.streams = answer->streams};
}
