#include "common/spool.h"

#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

Spool spool_open(const char *directory, const RecordLayout *layout)
{
    return (Spool){.layout = layout, .directory = duplicate(directory)};
}

static FILE *open_nameless(const char *directory)
{
    char *path = formatted("%s/spool.XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

static Bytes text_of(const RecordLayout *layout, const void *head, size_t index)
{
    Bytes text;
    memcpy(&text, (const char *)head + layout->text_offsets[index], sizeof text);
    return text;
}

static bool write_record(FILE *file, const RecordLayout *layout, const void *head)
{
    bool written = fwrite_unlocked(head, layout->head_size, 1, file);
    for (size_t i = 0; written && i < layout->text_count; i++) {
        Bytes text = text_of(layout, head, i);
        written = !text.size || fwrite_unlocked(text.data, text.size, 1, file);
    }
    return written;
}

void spool_add(Spool *spool, const void *head)
{
    if (spool->error)
        return;
    if (!spool->file)
        spool->file = open_nameless(spool->directory);
    if (spool->file && write_record(spool->file, spool->layout, head))
        spool->count++;
    else
        spool->error = errno;
}

static bool read_record(Spool *spool, void *head)
{
    const RecordLayout *layout = spool->layout;
    if (!fread_unlocked(head, layout->head_size, 1, spool->file))
        return false;
    size_t size = 0;
    for (size_t i = 0; i < layout->text_count; i++)
        size += text_of(layout, head, i).size;
    char *room = buffer_reserve(&spool->texts, size);
    const char *next = room;
    for (size_t i = 0; i < layout->text_count; i++) {
        Bytes text = {next, text_of(layout, head, i).size};
        memcpy((char *)head + layout->text_offsets[i], &text, sizeof text);
        next += text.size;
    }
    return fread_unlocked(room, 1, size, spool->file) == size;
}

bool spool_next(Spool *spool, void *head)
{
    if (spool->error || spool->replayed == spool->count)
        return false;
    /* Seeking also flushes, which is where a full disk may first show. */
    if (spool->replayed++ == 0 && fseeko(spool->file, 0, SEEK_SET) != 0)
        spool->error = errno;
    else if (!read_record(spool, head))
        spool->error = EIO;
    return !spool->error;
}

void spool_release(Spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    free(spool->directory);
    buffer_release(&spool->texts);
    *spool = (Spool){0};
}
