#include "common/marks.h"

#include "common/runtime.h"

#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* With no proxy to empty it, the journal starts afresh at this size. */
#define LARGEST_JOURNAL (128 * MIB)
#define MARK_MAGIC 0x316d7371U

typedef struct {
    uint64_t checksum; /* of all that follows it */
    uint64_t cluster;
    uint64_t nonce;
    uint32_t magic;
    uint32_t kind;
    uint32_t command_size;
    uint32_t payload_size;
} MarkHead;

static uint64_t checksum_of(Bytes record)
{
    return bytes_hash(bytes_after(record, offsetof(MarkHead, cluster)), 0);
}

bool mark_write(int fd, const Mark *mark)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    MarkHead head = {
        .cluster = mark->cluster,
        .nonce = number_hash((uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec, (uint64_t)getpid()),
        .magic = MARK_MAGIC,
        .kind = mark->kind,
        .command_size = (uint32_t)mark->command.size,
        .payload_size = (uint32_t)mark->payload.size,
    };
    Buffer record = {0};
    buffer_add(&record, (Bytes){(const char *)&head, sizeof head});
    buffer_add(&record, mark->command);
    buffer_add(&record, mark->payload);
    head.checksum = checksum_of(buffer_bytes(&record));
    memcpy(record.data, &head, sizeof head);
    bool whole = write(fd, record.data, record.size) == (ssize_t)record.size;
    buffer_release(&record);
    return whole;
}

/* The proxy may replace the file between our open and our write, and then may not read it again. */
static bool append_to_current(int directory, const Mark *mark)
{
    int fd = runtime_file_open(directory, RUNTIME_MARKS, O_WRONLY | O_APPEND);
    if (fd < 0)
        return false;
    struct stat file;
    bool kept = mark_write(fd, mark) && fstat(fd, &file) == 0 && file.st_nlink > 0 &&
                (size_t)file.st_size < LARGEST_JOURNAL;
    close(fd);
    return kept;
}

void marks_discard(void)
{
    Runtime runtime;
    runtime_locate(&runtime);
    runtime.fd = open(runtime.path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat directory;
    if (runtime.fd >= 0 && fstat(runtime.fd, &directory) == 0 && directory.st_uid == geteuid())
        unlinkat(runtime.fd, RUNTIME_MARKS, 0);
    runtime_close(&runtime);
}

void mark_leave(const Mark *mark)
{
    Runtime runtime;
    DirectoryCheck check = runtime_open(&runtime);
    /* Once its mode is mended, the store in there must not pass for current. */
    if (check == DIRECTORY_EXPOSED)
        marks_discard();
    if (check != DIRECTORY_PRIVATE)
        return;
    sighandler_t before = signal(SIGXFSZ, SIG_IGN);
    bool kept = append_to_current(runtime.fd, mark);
    if (!kept && !append_to_current(runtime.fd, mark))
        unlinkat(runtime.fd, RUNTIME_MARKS, 0);
    signal(SIGXFSZ, before);
    runtime_close(&runtime);
}

MarkReading mark_take(Bytes *rest, Mark *mark)
{
    MarkHead head;
    if (rest->size < sizeof head)
        return MARK_INCOMPLETE;
    memcpy(&head, rest->data, sizeof head);
    if (head.magic != MARK_MAGIC || head.command_size > NAME_MAX || head.payload_size > MARK_LARGEST_PAYLOAD)
        return MARK_GARBLED;
    size_t size = sizeof head + head.command_size + head.payload_size;
    if (rest->size < size)
        return MARK_INCOMPLETE;
    Bytes record = bytes_head(*rest, size);
    if (head.checksum != checksum_of(record))
        return MARK_GARBLED;
    *mark = (Mark){
        .kind = head.kind <= MARK_EXPIRE ? (MarkKind)head.kind : MARK_CHANGE_ALL, /* from a newer shim */
        .cluster = head.cluster,
        .nonce = head.nonce,
        .command = bytes_head(bytes_after(record, sizeof head), head.command_size),
        .payload = bytes_after(record, sizeof head + head.command_size),
    };
    *rest = bytes_after(*rest, size);
    return MARK_TAKEN;
}
