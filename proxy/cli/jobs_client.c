#include "proxy/cli/jobs_client.h"

#include "proxy/http/routes/cli_request.h"

#include <jansson.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>
#include <wchar.h>

/* The directory is opened anew each time, as a cleaner may remove it during a long wait. */
Contact post_to_proxy(const char *target, const Words *operands, Starting starting, HttpResponse *response)
{
    *response = (HttpResponse){0};
    Runtime runtime;
    if (runtime_open(&runtime) != DIRECTORY_PRIVATE)
        return CONTACT_NO_PROXY;
    Buffer body = {0};
    cli_request_encode(operands, (const char *const *)environ, &body);
    Contact contact =
        client_exchange(&runtime, starting, &(HttpRequest){"POST", target, buffer_bytes(&body)}, response);
    buffer_release(&body);
    runtime_close(&runtime);
    return contact;
}

Contact ask_any_proxy(const char *target, const Words *operands, HttpResponse *response)
{
    enum { MOST_LOST_PROXIES = 4 };
    for (int lost = 1;; lost++) {
        Contact contact = post_to_proxy(target, operands, START_IF_NEEDED, response);
        if (contact != CONTACT_LOST || lost == MOST_LOST_PROXIES)
            return contact;
        buffer_release(&response->raw);
    }
}

static void explain_silence(Buffer *cause, Contact contact)
{
    Runtime runtime;
    DirectoryCheck check = runtime_open(&runtime);
    if (check != DIRECTORY_PRIVATE) {
        buffer_printf(cause, "cannot use %s: %s", runtime.path, directory_problem(check));
        return;
    }
    buffer_printf(cause, "the proxy in %s %s; run `qshield doctor`", runtime.path,
                  contact == CONTACT_NO_PROXY ? "cannot be started"
                  : contact == CONTACT_LOST   ? "went away before it answered"
                                              : "does not answer");
    runtime_close(&runtime);
}

static void explain_refusal(Buffer *cause, const HttpResponse *response)
{
    json_t *problem = json_loadb(response->body.data, response->body.size, 0, NULL);
    const char *detail = json_string_value(json_object_get(problem, "detail"));
    if (detail)
        add_for_terminal(cause, bytes_of(detail));
    else
        buffer_printf(cause, "the proxy refused the request with HTTP status %d", response->status);
    json_decref(problem);
}

bool check_reply(const char *subcommand, Contact contact, const HttpResponse *response)
{
    if (contact == CONTACT_MADE && response->status / 100 == 2)
        return true;
    Buffer cause = {0};
    if (contact == CONTACT_MADE)
        explain_refusal(&cause, response);
    else
        explain_silence(&cause, contact);
    fprintf(stderr, "qshield %s: %s\n", subcommand, buffer_text(&cause));
    buffer_release(&cause);
    return false;
}

static bool reorders_text(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

/* What the user's locale cannot print is spelled out too. */
size_t add_for_terminal(Buffer *text, Bytes utf8)
{
    static bool has_locale;
    if (!has_locale)
        setlocale(LC_CTYPE, "");
    has_locale = true;
    size_t columns = 0;
    while (utf8.size) {
        wchar_t character = 0;
        size_t size = mbrtowc(&character, utf8.data, utf8.size, &(mbstate_t){0});
        int width = size && size <= utf8.size && !reorders_text(character) ? wcwidth(character) : -1;
        if (width >= 0)
            buffer_add(text, bytes_head(utf8, size));
        else
            buffer_printf(text, "\\x%02x", (unsigned char)utf8.data[0]);
        columns += width >= 0 ? (size_t)width : sizeof "\\x00" - 1;
        utf8 = bytes_after(utf8, width >= 0 ? size : 1);
    }
    return columns;
}
