/* The service's state, as its routes see it. */
#ifndef QSHIELD_SERVICE_SERVICE_STATE_H
#define QSHIELD_SERVICE_SERVICE_STATE_H

#include "proxy/http/core/server_state.h"
#include "proxy/site/service/answers.h"
#include "proxy/site/service/hosts.h"
#include "proxy/site/service/secrets.h"

typedef struct {
    SettingsSources *site_file;
    Settings site;
    Scheduler scheduler;
    Accounts accounts;
    ClusterStates states;
    Collector collector;
    Answers *answers;
    Hosts *hosts; /* NULL without Redis */
    char *redis;  /* its address, or NULL */
    Tokens tokens;
    bool has_tls;
    bool has_news;  /* for the requests that wait */
    Moment wake_at; /* the first of them gives up */
} Service;

static inline Service *service_of(const Exchange *exchange)
{
    return exchange->server->guest_context;
}

#endif
