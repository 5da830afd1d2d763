#include "proxy/cache/state/accounting_file.h"

#include "common/limits.h"
#include "common/memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The index takes 2 MB of memory for each gigabyte of the file. */
#define BLOCK_BYTES ((off_t)(256 * KIB))
#define LONGEST_TAIL (64 * MIB)
enum { FILTER_BITS = 4096, MOST_FILTER_TESTS = 256 };

typedef struct {
    off_t start;
    off_t end;
    uint64_t lowest;
    uint64_t highest;
    uint64_t filter[FILTER_BITS / 64]; /* a Bloom filter of its job numbers */
} Block;

typedef struct {
    uint64_t file;
    uint64_t fingerprint; /* of its first and last indexed bytes: a file can be emptied and grow again */
    Block *blocks;
    size_t count;
    size_t capacity;
} Index;

struct AccountingFile {
    pthread_mutex_t lock; /* only tasks that read this file wait for it */
    Index index;
};

typedef struct {
    FILE *file;
    const AccountingFormat *format;
    off_t offset; /* after the latest line */
    char *text;
    size_t capacity;
    Bytes line;
    uint64_t number; /* 0 if the line is not a record */
    int64_t end_time;
    char buffer[64 * KIB];
} Lines;

AccountingFile *accounting_file_open(void)
{
    AccountingFile *accounting = allocate(sizeof *accounting);
    pthread_mutex_init(&accounting->lock, NULL);
    return accounting;
}

void accounting_file_close(AccountingFile *accounting)
{
    free(accounting->index.blocks);
    pthread_mutex_destroy(&accounting->lock);
    free(accounting);
}

static bool lines_open(Lines *lines, const Request *request, struct stat *status)
{
    Words paths = {0};
    lines->format = request->dialect->accounting_file;
    if (lines->format)
        lines->format->paths(&request->invocation, &paths);
    for (size_t i = 0; i < paths.count && !lines->file; i++)
        if (stat(paths.items[i], status) == 0 && S_ISREG(status->st_mode))
            lines->file = fopen(paths.items[i], "re");
    words_release(&paths);
    return lines->file && fstat(fileno(lines->file), status) == 0 &&
           setvbuf(lines->file, lines->buffer, _IOFBF, sizeof lines->buffer) == 0;
}

static void lines_close(Lines *lines)
{
    if (lines->file)
        fclose(lines->file);
    free(lines->text);
}

static void lines_seek(Lines *lines, off_t offset)
{
    fseeko(lines->file, offset, SEEK_SET);
    lines->offset = offset;
}

/* A last line without its newline is still being written. */
static bool lines_next(Lines *lines)
{
    ssize_t size = getline(&lines->text, &lines->capacity, lines->file);
    if (size <= 0 || lines->text[size - 1] != '\n')
        return false;
    lines->offset += size;
    lines->line = (Bytes){lines->text, (size_t)size};
    if (!lines->format->read_line(lines->line, &lines->number, &lines->end_time))
        lines->number = 0;
    return true;
}

static off_t indexed_size(const Index *index)
{
    return index->count ? index->blocks[index->count - 1].end : 0;
}

static uint64_t fingerprint_of(FILE *file, off_t size)
{
    char sample[2 * KIB];
    size_t length = (size_t)earlier_of(size, sizeof sample);
    uint64_t hash = 0;
    for (int end = 0; end < 2; end++) {
        ssize_t got = pread(fileno(file), sample, length, end ? size - (off_t)length : 0);
        hash = bytes_hash((Bytes){sample, got > 0 ? (size_t)got : 0}, hash);
    }
    return hash;
}

static void filter_places(uint64_t number, size_t places[2])
{
    uint64_t hash = number_hash(number, 0);
    places[0] = hash % FILTER_BITS;
    places[1] = (hash >> 32) % FILTER_BITS;
}

static void index_line(Index *index, const Lines *lines)
{
    Block *block = index->count ? &index->blocks[index->count - 1] : NULL;
    if (!block || block->end - block->start >= BLOCK_BYTES) {
        off_t start = indexed_size(index);
        index->blocks = make_room(index->blocks, index->count, &index->capacity, sizeof *block);
        block = &index->blocks[index->count++];
        *block = (Block){.start = start, .lowest = UINT64_MAX};
    }
    block->end = lines->offset;
    if (!lines->number)
        return;
    block->lowest = lines->number < block->lowest ? lines->number : block->lowest;
    block->highest = lines->number > block->highest ? lines->number : block->highest;
    size_t places[2];
    filter_places(lines->number, places);
    for (size_t i = 0; i < 2; i++)
        block->filter[places[i] / 64] |= UINT64_C(1) << places[i] % 64;
}

static Index *updated_index(Index *index, Lines *lines, const struct stat *status,
                            const atomic_bool *cancelled)
{
    uint64_t file = number_hash(status->st_ino, status->st_dev);
    if (index->file != file || index->fingerprint != fingerprint_of(lines->file, indexed_size(index)))
        index->count = 0;
    index->file = file;
    for (lines_seek(lines, indexed_size(index)); !*cancelled && lines_next(lines);)
        index_line(index, lines);
    index->fingerprint = fingerprint_of(lines->file, indexed_size(index));
    return index;
}

static size_t first_key_from(const JobKeys *keys, uint64_t number)
{
    size_t low = 0;
    for (size_t high = keys->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (job_number(keys->items[middle]) < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_number(const JobKeys *keys, uint64_t number)
{
    size_t place = first_key_from(keys, number);
    return place < keys->count && job_number(keys->items[place]) == number;
}

static bool may_hold(const Block *block, const JobKeys *keys)
{
    size_t first = first_key_from(keys, block->lowest);
    for (size_t i = first; i < keys->count && job_number(keys->items[i]) <= block->highest; i++) {
        size_t places[2];
        filter_places(job_number(keys->items[i]), places);
        if (i - first > MOST_FILTER_TESTS || (block->filter[places[0] / 64] >> places[0] % 64 & 1 &&
                                              block->filter[places[1] / 64] >> places[1] % 64 & 1))
            return true;
    }
    return false;
}

static AccountingFinding copy_lines(const Index *index, Lines *lines, const JobKeys *keys, FILE *copy)
{
    AccountingFinding finding = ACCOUNTING_HAS_NONE;
    for (const Block *block = index->blocks; block < index->blocks + index->count; block++) {
        if (!may_hold(block, keys))
            continue;
        for (lines_seek(lines, block->start); lines->offset < block->end;) {
            if (!lines_next(lines))
                return ACCOUNTING_UNREADABLE;
            if (lines->number && has_number(keys, lines->number)) {
                fwrite(lines->line.data, 1, lines->line.size, copy);
                finding = ACCOUNTING_HAS_LINES;
            }
        }
    }
    return fflush(copy) == 0 && !ferror(copy) && !ferror(lines->file) ? finding : ACCOUNTING_UNREADABLE;
}

AccountingFinding accounting_file_copy_lines(AccountingFile *accounting, const Request *request,
                                             const JobKeys *keys, const atomic_bool *cancelled, int output)
{
    Lines lines = {0};
    struct stat status;
    AccountingFinding finding = ACCOUNTING_UNREADABLE;
    FILE *copy = fdopen(fcntl(output, F_DUPFD_CLOEXEC, 0), "w");
    if (copy && lines_open(&lines, request, &status)) {
        pthread_mutex_lock(&accounting->lock);
        finding =
            copy_lines(updated_index(&accounting->index, &lines, &status, cancelled), &lines, keys, copy);
        pthread_mutex_unlock(&accounting->lock);
    }
    if (copy)
        fclose(copy);
    lines_close(&lines);
    return *cancelled || lseek(output, 0, SEEK_SET) != 0 ? ACCOUNTING_UNREADABLE : finding;
}

void accounting_file_find_recent(const Request *request, const JobKeys *keys, JobKeys *found)
{
    Lines lines = {0};
    struct stat status;
    if (keys->count && lines_open(&lines, request, &status)) {
        off_t tail = earlier_of(BLOCK_BYTES + (off_t)(2 * KIB * keys->count), LONGEST_TAIL);
        int64_t oldest = time(NULL) - 24 * HOUR / SECOND;
        lines_seek(&lines, later_of(status.st_size - tail, 0));
        if (lines.offset)
            lines_next(&lines);
        while (lines_next(&lines))
            if (lines.number && lines.end_time > oldest && has_number(keys, lines.number))
                keys_add(found, job_plain(lines.number));
    }
    lines_close(&lines);
    keys_sort(found);
}

Verdict accounting_file_run(AccountingFile *accounting, Task *task, CommandRun run, const JobKeys *keys)
{
    if (!run.command->fed_by_accounting_file)
        return command_run(task, &run);
    int lines = task_scratch_file(task);
    if (lines < 0)
        return VERDICT_DOUBTFUL;
    run.input = &lines;
    AccountingFinding finding =
        accounting_file_copy_lines(accounting, task->requester.request, keys, &task->cancelled, lines);
    Verdict verdict = finding == ACCOUNTING_HAS_LINES  ? command_run(task, &run)
                      : finding == ACCOUNTING_HAS_NONE ? VERDICT_DATA
                                                       : VERDICT_DOUBTFUL;
    close(lines);
    return verdict;
}
