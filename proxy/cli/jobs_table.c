#include "proxy/cli/jobs_table.h"

#include "proxy/cli/job_text.h"

#include <stdio.h>

/* A longer cell shifts only its own row. */
enum { WIDEST_COLUMN = 64 };

typedef struct {
    const char *title;
    const char *member;
    /* To an empty cell; returns its columns. */
    size_t (*add)(Buffer *cell, const json_t *row, const char *member);
} Column;

static size_t add_text(Buffer *cell, const json_t *row, const char *member)
{
    return add_json_text(cell, json_object_get(row, member));
}

static size_t add_number(Buffer *cell, const json_t *row, const char *member)
{
    if (json_is_integer(json_object_get(row, member)))
        buffer_printf(cell, "%" JSON_INTEGER_FORMAT, json_integer_value(json_object_get(row, member)));
    return cell->size;
}

static size_t add_hosts(Buffer *cell, const json_t *job, const char *member)
{
    const json_t *hosts = json_object_get(job, member);
    size_t columns = add_json_text(cell, json_array_get(hosts, 0));
    size_t size = cell->size;
    if (json_array_size(hosts) > 1)
        buffer_printf(cell, "+%zu", json_array_size(hosts) - 1);
    return columns + cell->size - size;
}

static size_t add_time(Buffer *cell, const json_t *job, const char *member)
{
    return add_local_time(cell, json_object_get(job, member), "%m-%dT%T");
}

static size_t add_outcome(Buffer *cell, const json_t *job, const char *member)
{
    if (json_is_true(json_object_get(job, "stuck")))
        buffer_add_text(cell, "stuck");
    return cell->size ? cell->size : add_text(cell, job, member);
}

static size_t add_state_count(Buffer *cell, const json_t *step, const char *state)
{
    return add_number(cell, json_object_get(step, "states"), state);
}

static size_t add_failures(Buffer *cell, const json_t *step, const char *member)
{
    const char *outcome;
    json_t *count;
    json_object_foreach(json_object_get(step, member), outcome, count)
    {
        if (strcmp(outcome, "success") != 0)
            buffer_printf(cell, "%s%" JSON_INTEGER_FORMAT " %s", cell->size ? ", " : "",
                          json_integer_value(count), outcome);
    }
    return cell->size;
}

/* Scripts count on the places of the first nine. */
static const Column JOB_COLUMNS[TABLE_COLUMNS] = {
    {"ID", "id", add_text},
    {"STATE", "state", add_text},
    {"EXIT", "exit_status", add_number},
    {"QUEUE", "queue", add_text},
    {"HOST", "hosts", add_hosts},
    {"SUBMITTED", "submit_time", add_time},
    {"STARTED", "start_time", add_time},
    {"ENDED", "end_time", add_time},
    {"NAME", "name", add_text},
    {"OUTCOME", "outcome", add_outcome},
    {"REASON", "reason", add_text},
};

static const Column STEP_COLUMNS[TABLE_COLUMNS] = {
    {"STEP", "step", add_text},
    {"TOTAL", "total", add_number},
    {"QUEUED", "queued", add_state_count},
    {"HELD", "held", add_state_count},
    {"RUNNING", "running", add_state_count},
    {"SUSPENDED", "suspended", add_state_count},
    {"DONE", "done", add_state_count},
    {"FAILED", "failed", add_state_count},
    {"ENDED", "ended", add_state_count},
    {"STUCK", "stuck", add_number},
    {"FAILURES", "outcomes", add_failures},
};

/* With no row, the heading. */
static size_t fill_cell(Buffer *cell, const json_t *row, const Column *column)
{
    buffer_resize(cell, 0);
    size_t width = row ? column->add(cell, row, column->member) : 0;
    if (cell->size)
        return width;
    buffer_add_text(cell, row ? "-" : column->title);
    return cell->size;
}

static void make_room_for(Table *table, const Column *columns, const json_t *row, Buffer *cell)
{
    for (size_t i = 0; i + 1 < TABLE_COLUMNS; i++) {
        size_t width = fill_cell(cell, row, &columns[i]);
        if (width > table->widths[i] && width <= WIDEST_COLUMN)
            table->widths[i] = width;
    }
}

/* The last two cells are left out while they have nothing to say, so that such a line ends with the name. */
static size_t cells_of(const Column *columns, const json_t *row, Buffer *cell)
{
    size_t count = TABLE_COLUMNS;
    while (count > TABLE_COLUMNS - 2 && fill_cell(cell, row, &columns[count - 1]) == 1 &&
           cell->data[0] == '-')
        count--;
    return count;
}

static void print_row(const Table *table, const Column *columns, const json_t *row, Buffer *cell)
{
    size_t count = cells_of(columns, row, cell);
    for (size_t i = 0; i < count; i++) {
        size_t width = fill_cell(cell, row, &columns[i]);
        int padding = i + 1 < count && width < table->widths[i] ? (int)(table->widths[i] - width) : 0;
        printf("%s%*s%s", buffer_text(cell), padding, "", i + 1 < count ? "  " : "\n");
    }
}

static void print_rows(Table *table, const Column *columns, const json_t *rows)
{
    Buffer cell = {0};
    make_room_for(table, columns, NULL, &cell);
    for (size_t i = 0; i < json_array_size(rows); i++)
        make_room_for(table, columns, json_array_get(rows, i), &cell);
    if (!table->has_heading)
        print_row(table, columns, NULL, &cell);
    table->has_heading = true;
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(table, columns, json_array_get(rows, i), &cell);
    buffer_release(&cell);
}

void print_jobs(Table *table, const json_t *jobs)
{
    print_rows(table, JOB_COLUMNS, jobs);
}

void print_steps(Table *table, const json_t *steps)
{
    print_rows(table, STEP_COLUMNS, steps);
}
