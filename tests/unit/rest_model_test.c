#include "common/memory.h"
#include "proxy/http/core/access.h"
#include "proxy/http/routes/job_ids.h"
#include "proxy/http/routes/job_json.h"
#include "proxy/http/routes/listing.h"
#include "proxy/http/routes/one_job.h"
#include "proxy/http/routes/summary.h"
#include "tests/support/random.h"
#include "tests/unit/jobs_fixture.h"

#include <string.h>

static Buffer text;
static Sources sources;

static JobInfo named(JobKey key, JobState state, const char *name, const char *queue)
{
    JobInfo job = job_in(key, state);
    job.name = bytes_of(name);
    job.queue = bytes_of(queue);
    job.stuck = state == JOB_HELD;
    return job;
}

static void set_up(void)
{
    jobs_set_up();
    publish_job_list(JOB_LIST(named(job_plain(9), JOB_RUNNING, "align-1", "long"),
                              named(job_plain(10), JOB_HELD, "align-\xc3\xa9", ""),
                              named(job_task(11, 2), JOB_RUNNING, "a*b", "short"),
                              named(job_task(11, 10), JOB_QUEUED, "sort'; --", "short")));
    sources = (Sources){{{jobs.update.source, dialect_named("sge")}}, 1};
}

static void tear_down(void)
{
    buffer_release(&text);
    jobs_tear_down();
}

TestSuite(rest_model, .init = set_up, .fini = tear_down);

/* `query` is NAME=VALUE entries. Gives the problem, or the ids and then the cursor. */
static const char *listed(const char *const *query)
{
    Selector selector = {0};
    buffer_resize(&text, 0);
    for (; *query && !text.size; query++) {
        char *name = bytes_copy(bytes_head(bytes_of(*query), strcspn(*query, "=")));
        selector_add(&selector, name, bytes_of(strchr(*query, '=') + 1), &text);
        free(name);
    }
    Buffer json = {0};
    buffer_add_char(&json, '{');
    if (!text.size)
        add_job_list(&json, jobs.store, &sources, &selector);
    buffer_add_char(&json, '}');
    json_t *page = json_loads(buffer_text(&json), 0, NULL);
    cr_assert(page, "%s", buffer_text(&json));
    const json_t *list = json_object_get(page, "jobs");
    for (size_t i = 0; i < json_array_size(list); i++)
        buffer_printf(&text, "%s ", json_string_value(json_object_get(json_array_get(list, i), "id")));
    const char *next = json_string_value(json_object_get(page, "next"));
    buffer_add_text(&text, next ? next : "");
    json_decref(page);
    buffer_release(&json);
    selector_release(&selector);
    return buffer_text(&text);
}

Test(rest_model, filters)
{
    static const char *const CASES[][3] = {
        {"limit=10000", NULL, "9 10 11.2 11.10 "},
        {"state=Running, held", NULL, "9 10 11.2 "},
        {"state=held", "state=queued", "10 11.10 "},
        {"queue=short", "state=running", "11.2 "},
        {"queue=sh*", NULL, ""},
        {"name=align-?", NULL, "9 10 "},
        {"name=align-[!0-9]", NULL, "10 "},
        {"name=a\\*b", NULL, "11.2 "},
        {"name=*'; --", NULL, "11.10 "},
        {"name=align", NULL, ""},
        {"step=align-*", NULL, "9 "},
        {"stuck=true", NULL, "10 "},
        {"stuck=False", "limit=2", "9 11.2 sge-11-12"},
        {"outcome=timeout", NULL, ""},
        {"user=nobody", NULL, ""},
        {"id=11", NULL, "11.2 11.10 "},
        {"id=11.10", NULL, "11.10 "},
        {"limit=2", NULL, "9 10 sge-11-4"},
        {"limit=2", "cursor=sge-11-4", "11.2 11.10 "},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect_str_eq(listed(ARGV(CASES[i][0], CASES[i][1])), CASES[i][2], "%s: %s", CASES[i][0],
                         text.data);
}

Test(rest_model, a_bad_parameter_is_named)
{
    for (const char *const *bad = ARGV("state=runing", "state=held,,done", "state=", "limit=0", "limit=10001",
                                       "limit=-1", "limit=2x", "name=a[b", "name=[]", "cursor=7",
                                       "cursor=sge-1", "cursor=sge-9999999999999999-0", "cursor=none-1-0",
                                       "stat=held", "outcome=late", "outcome=exit,,signal", "stuck=1");
         *bad; bad++) {
        const char *problem = listed(ARGV(*bad));
        size_t size = strcspn(*bad, "=");
        cr_expect(strncmp(problem, *bad, size) == 0 && problem[size] == ' ', "%s: %s", *bad, problem);
    }
    cr_expect_str_eq(listed(ARGV("queue=a", "queue=b")), "queue is given twice");
}

Test(rest_model, pages_run_through_every_scheduler)
{
    jobs.update.source++;
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_HELD), job_in(job_plain(2), JOB_HELD)));
    sources.items[sources.count++] = (Source){jobs.update.source, dialect_named("slurm")};
    cr_expect_str_eq(listed(ARGV("limit=4")), "9 10 11.2 11.10 slurm-1-0");
    cr_expect_str_eq(listed(ARGV("limit=2", "cursor=sge-11-12")), "11.10 1 slurm-2-0");
    cr_expect_str_eq(listed(ARGV("cursor=slurm-2-0")), "2 ");
}

Test(rest_model, one_job)
{
    OneJob one = {0};
    find_job(&one.found, jobs.store, &sources, bytes_of("11"), false);
    cr_expect_eq(one.found.kind, FOUND_ARRAY);
    find_job(&one.found, jobs.store, &sources, bytes_of("11.3"), false);
    cr_expect_eq(one.found.kind, FOUND_NOTHING);
    find_job(&one.found, jobs.store, &sources, bytes_of("11.2"), false);
    cr_expect_eq(one.found.kind, FOUND_JOB);
    cr_expect(bytes_starts(buffer_bytes(&one.found.json), "{\"id\":\"11.2\""));
    one_job_release(&one);
}

Test(rest_model, only_slurm_takes_a_cluster_in_an_id)
{
    cr_expect_eq(key_of_id(dialect_named("slurm"), bytes_of("1;lab")), job_plain(1));
    cr_expect_eq(key_of_id(dialect_named("slurm"), bytes_of("1_2;lab")), job_task(1, 2));
    cr_expect_eq(key_of_id(dialect_named("sge"), bytes_of("1;lab")), JOB_NONE);
    expect_bytes(cluster_in_id(bytes_of("1;lab")), "lab");
    for (const char *const *id = ARGV("1", "1;", "1;a,b", "1;a b", "1;a;b"); *id; id++)
        cr_expect_eq(cluster_in_id(bytes_of(*id)).size, 0, "%s", *id);
}

Test(rest_model, a_step_is_a_name_less_its_varying_part)
{
    static const char *const CASES[][2] = {
        {"align", "align"},
        {"align-sample12", "align-sample*"},
        {"snakejob.sort.114.sh", "snakejob.sort.*.sh"},
        {"nf-RNASEQ_STAR_ALIGN_(WT_REP1)", "nf-RNASEQ_STAR_ALIGN_(*)"},
        {"nf-RNASEQ_STAR_ALIGN_(liver)", "nf-RNASEQ_STAR_ALIGN_(*)"},
        {"cromwell_fe12ab3c_merge", "cromwell_*_merge"},
        {"cromwell_deadbeef_merge", "cromwell_*_merge"},
        {"0f8fad5b-d9cb-469f-a165-70867728950e", "*"},
        {"backup_2026-12-29", "backup_*"},
        {"defaced", "defaced"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        job_step(bytes_of(CASES[i][0]), &text);
        cr_expect_str_eq(buffer_text(&text), CASES[i][1]);
    }
}

Test(rest_model, steps)
{
    JobInfo late = named(job_plain(12), JOB_FAILED, "align-22", "");
    late.outcome = OUTCOME_TIMEOUT;
    publish_outcomes(&late, 1);
    cr_expect_str_eq(listed(ARGV("outcome=exit,timeout")), "12 ");
    buffer_set(&text, bytes_of("{"));
    add_steps(&text, jobs.store, &sources, &(Selector){.states = ~(1U << JOB_QUEUED)});
    expect_bytes(
        buffer_bytes(&text),
        "{\"steps\":[{\"step\":\"align-*\",\"total\":2,\"states\":{\"queued\":0,\"held\":0,\"running\":1,"
        "\"suspended\":0,\"done\":0,\"failed\":1,\"ended\":0},\"stuck\":0,\"outcomes\":{\"timeout\":1}},"
        "{\"step\":\"align-\xc3\xa9\",\"total\":1,\"states\":{\"queued\":0,\"held\":1,\"running\":0,"
        "\"suspended\":0,\"done\":0,\"failed\":0,\"ended\":0},\"stuck\":1,\"outcomes\":{}},"
        "{\"step\":\"a*b\",\"total\":1,\"states\":{\"queued\":0,\"held\":0,\"running\":1,"
        "\"suspended\":0,\"done\":0,\"failed\":0,\"ended\":0},\"stuck\":0,\"outcomes\":{}}]");
}

Test(rest_model, summary)
{
    buffer_add_char(&text, '{');
    add_summary(&text, jobs.store, &sources);
    buffer_add_char(&text, '}');
    json_t *summary = json_loads(buffer_text(&text), 0, NULL);
    int counts[4];
    const char *queue = "";
    cr_assert_eq(json_unpack(summary, "{s:i, s:{s:i}, s:[{s:n}, {}, {s:s, s:i, s:{s:i}}!]}", "total",
                             &counts[0], "states", "running", &counts[1], "queues", "queue", "queue", &queue,
                             "total", &counts[2], "states", "queued", &counts[3]),
                 0, "%s", text.data);
    cr_expect_arr_eq(counts, ((int[]){4, 2, 2, 1}), sizeof counts);
    cr_expect_str_eq(queue, "short");
    json_decref(summary);
}

Test(rest_model, every_member_of_a_job)
{
    JobInfo job = job_that_exited(job_task(4, 0), 3);
    job.name = bytes_of("<script>\"\\\n\x1b\x7f\xc2\x9b\xff\xe2\x82\xac");
    job.hosts = bytes_of("a,b");
    job.start_time = 1800000000;
    job.outcome = OUTCOME_TIMEOUT;
    job.signal = 9;
    job.reason = bytes_of("why");
    job.cluster = bytes_of("lab");
    job.stdout_path = bytes_of("/o");
    job.stderr_path = bytes_of("/e");
    job.work_dir = bytes_of("/");
    job.resources = (JobResources){2, 3, 4, 5, 6007, 8};
    add_job_members(&text, "sge", &job);
    expect_bytes(
        buffer_bytes(&text),
        "\"id\":\"4.0\",\"scheduler\":\"sge\","
        "\"name\":\"\\u003cscript>\\\"\\\\\\u000a\\u001b\\u007f\\u009b\\ufffd\xe2\x82\xac\",\"user\":null,"
        "\"queue\":null,\"state\":\"failed\",\"native_state\":null,\"exit_status\":3,\"array_index\":0,"
        "\"hosts\":[\"a\",\"b\"],\"submit_time\":null,\"start_time\":\"2027-01-15T08:00:00Z\","
        "\"end_time\":null,\"step\":\"\\u003cscript>"
        "\\\"\\\\\\u000a\\u001b\\u007f\\u009b\\ufffd\xe2\x82\xac\","
        "\"cluster\":\"lab\",\"outcome\":\"timeout\",\"signal\":9,\"reason\":\"why\",\"stuck\":false,"
        "\"stdout\":\"/o\",\"stderr\":\"/e\",\"work_dir\":\"/\",\"cpus\":2,\"memory_bytes\":3,"
        "\"time_limit_seconds\":4,\"elapsed_seconds\":5,\"cpu_seconds\":6.007,\"peak_memory_bytes\":8");
}

/* jansson is the judge of what is valid. */
Test(rest_model, any_bytes_give_valid_json_and_valid_text_is_kept)
{
    static const unsigned char EDGES[] = {0,    '"',  'a',  0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf,
                                          0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5};
    Random random = {1};
    for (int i = 0; i < 50000; i++) {
        char bytes[4];
        size_t size = 1 + random_below(&random, sizeof bytes);
        for (size_t at = 0; at < size; at++)
            bytes[at] = (char)RANDOM_OF(&random, EDGES);
        json_t *ours = json_text((Bytes){bytes, size});
        json_t *theirs = json_stringn(bytes, size);
        buffer_resize(&text, 0);
        add_json_string(&text, (Bytes){bytes, size});
        json_t *written = json_loads(buffer_text(&text), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        if (!json_equal(ours, written) || (theirs && !json_equal(ours, theirs)))
            cr_assert_fail("case %d", i);
        json_decref(written);
        json_decref(ours);
        json_decref(theirs);
    }
}

Test(rest_access, the_token)
{
    Secret token = secret_new();
    char *header = formatted("bearer %s", token.text);
    cr_expect(token_is_presented(&token, header));
    header[strlen(header) - 1] ^= 1;
    for (const char *const *wrong = ARGV(header, token.text, "Bearer ", "Basic x", ""); *wrong; wrong++)
        cr_expect_not(token_is_presented(&token, *wrong), "%s", *wrong);
    cr_expect_not(token_is_presented(&token, NULL));
    cr_expect_str_neq(token.text, (char *)(Secret[]){secret_new()});
    free(header);
}

Test(rest_access, hosts)
{
    for (const char *const *host = ARGV("localhost", "LocalHost:9", "127.0.0.1:8080", "[::1]", "[::1]:80");
         *host; host++)
        cr_expect(host_is_loopback(*host), "%s", *host);
    for (const char *const *host =
             ARGV("", "80", "example.org", "localhost.example.org:80", "127.0.0.1.example.org",
                  "localhost:80@example.org", "10.0.0.1:80", "[::2]:80");
         *host; host++)
        cr_expect_not(host_is_loopback(*host), "%s", *host);
    cr_expect_not(host_is_loopback(NULL));
}

Test(rest_access, origins)
{
    static const char LIST[] = "https://a.example.org, http://localhost:3000";
    cr_expect(origin_is_listed(LIST, "https://A.example.org") &&
              origin_is_listed(LIST, "http://localhost:3000"));
    for (const char *const *origin =
             ARGV("", "null", "http://a.example.org", "https://a.example", "http://localhost");
         *origin; origin++)
        cr_expect_not(origin_is_listed(LIST, *origin), "%s", *origin);
    cr_expect_not(origin_is_listed("", "") || origin_is_listed(LIST, NULL));
}
