#include "proxy/cli/job_reply.h"

#include "proxy/http/routes/cli_request.h"

#include <stdio.h>
#include <stdlib.h>

enum { HTTP_OK = 200, HTTP_BAD_REQUEST = 400, HTTP_CONFLICT = 409 };

JobReply ask_for_job(const char *id)
{
    JobReply reply = {0};
    Words operands = {0};
    words_add(&operands, id);
    reply.contact = ask_any_proxy(CLI_JOB_PATH, &operands, &reply.response);
    words_release(&operands);
    if (reply.contact != CONTACT_MADE || reply.response.status != HTTP_OK)
        return reply;
    Bytes rest = reply.response.body;
    bytes_take_line(&rest, &reply.json);
    bytes_take_field(&rest, '\0', &reply.stdout_path);
    bytes_take_field(&rest, '\0', &reply.stderr_path);
    reply.job = json_loadb(reply.json.data, reply.json.size, JSON_ALLOW_NUL, NULL);
    return reply;
}

bool check_job_reply(const char *subcommand, const JobReply *reply, int *status)
{
    if (reply->job)
        return true;
    if (check_reply(subcommand, reply->contact, &reply->response))
        fprintf(stderr, "qshield %s: cannot read the proxy's answer; run `qshield stop` and try again\n",
                subcommand);
    *status = reply->response.status == HTTP_BAD_REQUEST ? EXIT_TROUBLE : EXIT_FAILURE;
    return false;
}

bool is_array(const JobReply *reply)
{
    return reply->contact == CONTACT_MADE && reply->response.status == HTTP_CONFLICT;
}

void job_reply_release(JobReply *reply)
{
    json_decref(reply->job);
    buffer_release(&reply->response.raw);
    *reply = (JobReply){0};
}

/* A carriage return could hide what came before it, so a progress bar gets a line for each step. */
static void add_lines_for_terminal(Buffer *shown, Bytes text)
{
    while (text.size) {
        size_t size = 0;
        while (size < text.size && text.data[size] != '\n' && text.data[size] != '\t' &&
               text.data[size] != '\r')
            size++;
        add_for_terminal(shown, bytes_head(text, size));
        text = bytes_after(text, size);
        if (bytes_take_prefix(&text, "\t"))
            buffer_add_char(shown, '\t');
        else if (bytes_take_prefix(&text, "\r\n") || bytes_take_prefix(&text, "\r") ||
                 bytes_take_prefix(&text, "\n"))
            buffer_add_char(shown, '\n');
    }
}

void print_log_text(Bytes text, bool for_terminal)
{
    Buffer shown = {0};
    if (for_terminal) {
        add_lines_for_terminal(&shown, text);
        text = buffer_bytes(&shown);
    }
    if (text.size)
        fwrite(text.data, 1, text.size, stdout);
    buffer_release(&shown);
}
