/* The settings as plain data. */
#ifndef QSHIELD_SETTINGS_FIELDS_H
#define QSHIELD_SETTINGS_FIELDS_H

#include "common/buffer.h"
#include "common/clock.h"
#include "common/site_file.h"

enum { SETTING_TEXT_SIZE = 512 };

/* As `shared_budget`: the site service knows the server, and alone holds its password. */
#define BUDGET_OF_SERVICE "service"

typedef enum {
    SETTING_INTERVAL,
    SETTING_WATCH,
    SETTING_RATE,
    SETTING_BURST,
    SETTING_PASS_RATE,
    SETTING_PASS_BURST,
    SETTING_MAX_STALE,
    SETTING_QUERY_TIMEOUT,
    SETTING_IDLE_EXIT,
    SETTING_KEEP_ENDED,
    SETTING_LISTEN,
    SETTING_CORS_ORIGINS,
    SETTING_SHARED_DIR,
    SETTING_CACHE,
    SETTING_ENFORCE,
    SETTING_MIN_INTERVAL,
    SETTING_MAX_RATE,
    SETTING_MAX_BURST,
    SETTING_MAX_SUBMIT_RATE,
    SETTING_MAX_SUBMIT_BURST,
    SETTING_ALLOW_BYPASS,
    SETTING_SHARED_BUDGET,
    SETTING_SITE_RATE,
    SETTING_SERVICE_USER,
    SETTING_SERVICE_SOCKET,
    SETTING_SERVICE_PUBLIC_JOBS,
    SETTING_SERVICE_LISTEN,
    SETTING_COUNT,
} SettingId;

/* The site file's [service]. A text is empty for none. */
typedef struct {
    char user[SETTING_TEXT_SIZE];
    char socket[SETTING_TEXT_SIZE];
    bool public_jobs;
    char listen[SETTING_TEXT_SIZE]; /* any address, not only a loopback one */
} ServiceSettings;

/* Effective values: the site's limits are applied. Plain data, so it can be copied to another thread. */
typedef struct {
    Duration interval;
    Duration watch; /* 0 for none; else min_interval at least */
    double rate;    /* tokens a minute */
    double burst;
    double pass_rate;
    double pass_burst;
    bool budget_is_set; /* somebody set one of those four */
    bool one_budget;    /* somebody set rate or burst and no pass_*, so those two bind every real command */
    Duration max_stale;
    Duration query_timeout;
    Duration idle_exit;
    Duration keep_ended;                  /* how long the job list keeps a job that left the queue */
    char listen[SETTING_TEXT_SIZE];       /* loopback address of the REST port; empty for none */
    char cors_origins[SETTING_TEXT_SIZE]; /* separated by blanks or commas */
    char shared_dir[SETTING_TEXT_SIZE];   /* absolute; empty for none */
    bool cache;                           /* false for root, unless root asks */
    uint64_t written;                     /* a bit for each SettingId that a file or variable set */

    /* Only the site sets the rest. */
    bool exempt;             /* the site's limits say `cache = no`: no cache, and no limit either */
    bool must_cache;         /* allow_bypass = no overrules the user's own `cache = no` */
    bool enforce;            /* false in a trial: min_interval is 0, and the budget only counts */
    Duration min_interval;   /* 0 for none; a forced refresh obeys it too */
    Duration trial_interval; /* in a trial, what min_interval would be */
    bool limited;            /* whether there is a max_rate and a max_burst */
    double max_rate;         /* above 0, and at least one query an interval */
    double max_burst;        /* at least 1 */
    double max_submit_rate;  /* 0 for none */
    double max_submit_burst;
    bool allow_bypass;
    char shared_budget[SETTING_TEXT_SIZE]; /* empty for none; holds a password, so never show it */
    double site_rate;                      /* a minute, all users together; 0 for none */
    bool site_file_is_broken;              /* so other limits than the file's hold, or none */
    ServiceSettings service;
} Settings;

/* Reads a time as the settings spell it, such as 30, 1.5s or 5m. */
bool duration_parse(const char *text, Duration *duration);

#endif
