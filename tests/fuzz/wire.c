/* What shims and proxy read from each other: requests, replies and the journal of marks. */
#include "common/wire.h"
#include "common/files.h"
#include "common/marks.h"
#include "tests/fuzz/sample.h"

#include <sys/mman.h>
#include <unistd.h>

static void check_request(Bytes body)
{
    wire_is_from_newer_shim(body);
    WireRequest first;
    if (!wire_decode_request(body, &first))
        return;
    require(!first.args[first.arg_count], "the arguments end where their count says");
    Buffer encoded[2] = {{0}};
    WireRequest second;
    wire_encode_request(&first, &encoded[0]);
    require(wire_decode_request(buffer_bytes(&encoded[0]), &second), "an encoded request decodes");
    wire_encode_request(&second, &encoded[1]);
    require(bytes_equal(buffer_bytes(&encoded[0]), buffer_bytes(&encoded[1])), "a request survives the wire");
    wire_release_request(&first);
    wire_release_request(&second);
    buffer_release(&encoded[0]);
    buffer_release(&encoded[1]);
}

static void check_reply(Bytes body)
{
    Reply first;
    if (!wire_decode_reply(body, &first))
        return;
    Buffer encoded = {0};
    Reply second;
    wire_encode_reply(&first, &encoded);
    require(wire_decode_reply(buffer_bytes(&encoded), &second) && first.status == second.status &&
                bytes_equal(first.out, second.out) && bytes_equal(first.err, second.err),
            "a reply survives the wire");
    require(!wire_decode_reply((Bytes){encoded.data, encoded.size - 1}, &second), "a cut reply is refused");
    buffer_release(&encoded);
}

static void check_journal(Bytes journal)
{
    for (Mark mark; mark_take(&journal, &mark) == MARK_TAKEN;) {
        touch(mark.command);
        touch(mark.payload);
    }
}

/* No fuzzer guesses a checksum, so the input is also written as a mark, which is then cut and damaged. */
static void check_mark(Bytes payload)
{
    static int fd = -1;
    fd = fd < 0 ? memfd_create("marks", 0) : fd;
    Mark mark = {.kind = MARK_CHANGE, .command = bytes_head(payload, 5), .payload = payload};
    Buffer journal = {0};
    require(ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0 && mark_write(fd, &mark) &&
                lseek(fd, 0, SEEK_SET) == 0 && read_all(fd, 2 * MIB, &journal),
            "a mark can be written");
    Bytes rest = buffer_bytes(&journal);
    require(mark_take(&rest, &mark) == MARK_TAKEN && !rest.size && bytes_equal(mark.payload, payload),
            "a mark survives the journal");
    uint64_t choice = bytes_hash(payload, 0);
    rest = bytes_head(buffer_bytes(&journal), choice % journal.size);
    require(mark_take(&rest, &mark) == MARK_INCOMPLETE, "half a mark is waited for");
    journal.data[choice % journal.size] ^= (char)(1 << (choice >> 32) % 7);
    rest = buffer_bytes(&journal);
    require(mark_take(&rest, &mark) != MARK_TAKEN, "a damaged mark is never taken");
    buffer_release(&journal);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes input = {(const char *)data, size};
    check_request(input);
    check_reply(input);
    check_journal(input);
    check_mark(input);
    return 0;
}
