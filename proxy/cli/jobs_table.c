#include "proxy/cli/jobs_table.h"

#include "proxy/cli/jobs_client.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* A longer cell shifts only its own row. */
enum { WIDEST_COLUMN = 40 };

static size_t add_text(Buffer *cell, const json_t *value)
{
    return add_for_terminal(cell, (Bytes){json_string_value(value), json_string_length(value)});
}

static size_t add_number(Buffer *cell, const json_t *value)
{
    buffer_printf(cell, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return cell->size;
}

static size_t add_hosts(Buffer *cell, const json_t *hosts)
{
    size_t columns = add_text(cell, json_array_get(hosts, 0));
    size_t size = cell->size;
    if (json_array_size(hosts) > 1)
        buffer_printf(cell, "+%zu", json_array_size(hosts) - 1);
    return columns + cell->size - size;
}

static size_t add_local_time(Buffer *cell, const json_t *value)
{
    struct tm parts = {0};
    char text[32];
    if (json_is_string(value) && strptime(json_string_value(value), "%FT%TZ", &parts) &&
        localtime_r(&(time_t){timegm(&parts)}, &parts) && strftime(text, sizeof text, "%m-%dT%T", &parts))
        buffer_add_text(cell, text);
    return cell->size;
}

static const struct {
    const char *title;
    const char *member;
    size_t (*add)(Buffer *cell, const json_t *value); /* to an empty cell; returns its columns */
} COLUMNS[JOB_TABLE_COLUMNS] = {
    {"ID", "id", add_text},
    {"STATE", "state", add_text},
    {"EXIT", "exit_status", add_number},
    {"QUEUE", "queue", add_text},
    {"HOST", "hosts", add_hosts},
    {"SUBMITTED", "submit_time", add_local_time},
    {"STARTED", "start_time", add_local_time},
    {"ENDED", "end_time", add_local_time},
    /* Last, as only it may hold blanks. */
    {"NAME", "name", add_text},
};

/* With no job, the heading. */
static size_t fill_cell(Buffer *cell, const json_t *job, size_t column)
{
    const json_t *value = json_object_get(job, COLUMNS[column].member);
    buffer_resize(cell, 0);
    if (value && !json_is_null(value))
        return COLUMNS[column].add(cell, value);
    buffer_add_text(cell, job ? "-" : COLUMNS[column].title);
    return cell->size;
}

static void make_room_for(JobTable *table, const json_t *job, Buffer *cell)
{
    for (size_t column = 0; column + 1 < JOB_TABLE_COLUMNS; column++) {
        size_t width = fill_cell(cell, job, column);
        if (width > table->widths[column] && width <= WIDEST_COLUMN)
            table->widths[column] = width;
    }
}

static void print_row(const JobTable *table, const json_t *job, Buffer *cell)
{
    for (size_t column = 0; column < JOB_TABLE_COLUMNS; column++) {
        size_t width = fill_cell(cell, job, column);
        int padding = width < table->widths[column] ? (int)(table->widths[column] - width) : 0;
        printf("%s%*s%s", buffer_text(cell), padding, "", column + 1 < JOB_TABLE_COLUMNS ? "  " : "\n");
    }
}

void job_table_print(JobTable *table, const json_t *jobs)
{
    Buffer cell = {0};
    make_room_for(table, NULL, &cell);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        make_room_for(table, json_array_get(jobs, i), &cell);
    if (!table->has_heading)
        print_row(table, NULL, &cell);
    table->has_heading = true;
    for (size_t i = 0; i < json_array_size(jobs); i++)
        print_row(table, json_array_get(jobs, i), &cell);
    buffer_release(&cell);
}
