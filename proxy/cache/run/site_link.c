#include "proxy/cache/run/site_link.h"

#include "common/log.h"
#include "proxy/cache/run/site_socket.h"

#define TIMEOUT (SITE_PATIENCE + 500 * MILLISECOND)
/* A service that has failed must first answer a question that takes it no time, so a frozen one costs little.
 */
#define PING_TIMEOUT (50 * MILLISECOND)
#define RETRY_AFTER (5 * SECOND)

bool site_may_ask(const SiteLink *link, Moment now)
{
    return now >= link->retry_at;
}

static bool exchange(const ServiceSettings *service, const char *path, const SiteRequest *request,
                     SiteReply *reply, Buffer *body)
{
    Buffer encoded = {0};
    site_encode_request(request, &encoded);
    Moment sent = clock_now();
    bool has_answered = site_post(service, path, buffer_bytes(&encoded), TIMEOUT, body);
    buffer_release(&encoded);
    if (!has_answered)
        return false;
    bool is_sound = site_decode_reply(buffer_bytes(body), reply) && reply->now >= sent - MILLISECOND &&
                    reply->now <= clock_now() + MILLISECOND;
    if (!is_sound)
        buffer_set(body, bytes_of("its reply is garbled, or by another clock"));
    return is_sound;
}

bool site_ask(SiteLink *link, const Settings *settings, const char *path, SiteRequest *request,
              SiteReply *reply, Buffer *body)
{
    const ServiceSettings *service = &settings->service;
    Moment retry_at = link->retry_at;
    if (clock_now() < retry_at)
        return false;
    bool is_awake = !retry_at || site_post(service, SITE_PING_PATH, (Bytes){0}, PING_TIMEOUT, body);
    uint64_t calls = link->calls;
    uint64_t reported = atomic_exchange(&link->calls_reported, calls);
    request->calls = calls > reported ? calls - reported : 0;
    bool has_answered = is_awake && exchange(service, path, request, reply, body);
    bool was_answering = atomic_exchange(&link->retry_at, has_answered ? 0 : clock_now() + RETRY_AFTER) == 0;
    if (was_answering && !has_answered)
        log_line("going without the site service: %s", buffer_text(body));
    if (!was_answering && has_answered)
        log_line("the site service answers again");
    return has_answered;
}
