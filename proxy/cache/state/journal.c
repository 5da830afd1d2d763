#include "proxy/cache/state/journal.h"

#include "common/runtime.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ROTATE_AT (4 * MIB)
#define READ_STEP (64 * KIB)
#define FRESH_NAME RUNTIME_MARKS ".new"

typedef struct {
    Invalidations *invalidations;
    unsigned ended;
    bool lost; /* some mark may be missing */
} Reading;

Journal journal_open(int runtime_directory)
{
    return (Journal){.directory = runtime_directory, .fd = -1};
}

void journal_close(Journal *journal)
{
    if (journal->fd >= 0)
        close(journal->fd);
    *journal = journal_open(journal->directory);
}

static void note_mark(Reading *reading, const Mark *mark, off_t offset)
{
    invalidations_add_mark(reading->invalidations, mark);
    reading->ended +=
        mark->kind == MARK_SUBMIT_END || mark->kind == MARK_CHANGE || mark->kind == MARK_CHANGE_ALL;
    Checkpoint *checkpoint = invalidations_revise(reading->invalidations);
    checkpoint->mark_offset = offset;
    checkpoint->mark_nonce = (int64_t)mark->nonce;
}

/*
 * Reads from `offset` to the end; false if that is not all whole marks. With a `nonce`, the first mark must
 * have it, and was noted before.
 */
static bool read_marks(int fd, off_t offset, int64_t nonce, Reading *reading)
{
    Buffer unread = {0};
    MarkReading state = MARK_INCOMPLETE;
    for (ssize_t got = 1; got > 0 && state != MARK_GARBLED;) {
        got = pread(fd, buffer_reserve(&unread, READ_STEP), READ_STEP, offset + (off_t)unread.size);
        buffer_resize(&unread, unread.size + (got > 0 ? (size_t)got : 0));
        Bytes rest = buffer_bytes(&unread);
        Mark mark;
        for (size_t size = rest.size; (state = mark_take(&rest, &mark)) == MARK_TAKEN; size = rest.size) {
            if (nonce && (int64_t)mark.nonce != nonce) {
                state = MARK_GARBLED;
                break;
            }
            if (!nonce)
                note_mark(reading, &mark, offset);
            nonce = 0;
            offset += (off_t)(size - rest.size);
        }
        if (rest.size)
            memmove(unread.data, rest.data, rest.size);
        buffer_resize(&unread, rest.size);
    }
    bool whole = state != MARK_GARBLED && !unread.size && !nonce;
    buffer_release(&unread);
    return whole;
}

static bool read_on(int fd, Reading *reading)
{
    const Checkpoint *checkpoint = &reading->invalidations->checkpoint;
    return read_marks(fd, checkpoint->mark_nonce ? checkpoint->mark_offset : 0, checkpoint->mark_nonce,
                      reading);
}

/* A shim that writes to the old file after the rename sees that, and writes again. */
static void start_new_file(Journal *journal, Reading *reading)
{
    int old = journal->fd;
    *journal = journal_open(journal->directory);
    int fd =
        openat(journal->directory, FRESH_NAME, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct stat before;
    if (fd >= 0 && !mark_write(fd, &(Mark){.kind = MARK_ANCHOR}))
        (void)!ftruncate(fd, 0);
    bool was_current = old >= 0 && fstat(old, &before) == 0 && before.st_nlink > 0;
    if (fd >= 0 && renameat(journal->directory, FRESH_NAME, journal->directory, RUNTIME_MARKS) == 0) {
        journal->fd = fd;
    } else {
        unlinkat(journal->directory, RUNTIME_MARKS, 0);
        if (fd >= 0)
            close(fd);
    }
    reading->lost = reading->lost || !was_current || journal->fd < 0 || !read_on(old, reading);
    if (old >= 0)
        close(old);
    invalidations_revise(reading->invalidations)->mark_nonce = 0;
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
    return now->st_size == before->st_size && now->st_ctim.tv_sec == before->st_ctim.tv_sec &&
           now->st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

/* A file that is not the one that was read last may still tell of jobs, so it is read from its start. */
static void read_current(Journal *journal, bool is_known, Reading *reading)
{
    reading->lost = !is_known && !reading->invalidations->checkpoint.mark_nonce;
    if (journal->fd < 0 || fstat(journal->fd, &journal->read) != 0) {
        reading->lost = true;
        return;
    }
    Moment revision = reading->invalidations->checkpoint.revised;
    if (read_on(journal->fd, reading))
        return;
    reading->lost = true;
    if (!is_known && revision == reading->invalidations->checkpoint.revised)
        read_marks(journal->fd, 0, 0, reading);
}

unsigned journal_read(Journal *journal, Invalidations *invalidations)
{
    struct stat file;
    bool is_known = journal->fd >= 0 && journal->read.st_ino &&
                    fstatat(journal->directory, RUNTIME_MARKS, &file, 0) == 0 &&
                    file.st_ino == journal->read.st_ino;
    if (is_known && is_unchanged(&file, &journal->read))
        return 0;
    if (!is_known) {
        journal_close(journal);
        journal->fd = openat(journal->directory, RUNTIME_MARKS, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    }
    Reading reading = {.invalidations = invalidations};
    read_current(journal, is_known, &reading);
    if (reading.lost || (size_t)journal->read.st_size > ROTATE_AT) {
        start_new_file(journal, &reading);
        if (journal->fd >= 0 && (fstat(journal->fd, &journal->read) != 0 || !read_on(journal->fd, &reading)))
            reading.lost = true;
    }
    if (reading.lost)
        invalidations_add_all(invalidations, clock_now());
    return reading.ended;
}
