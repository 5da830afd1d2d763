#include "common/files.h"
#include "tests/support/expect.h"

#include <unistd.h>

Test(recording, keeps_raw_bytes_apart_from_text_that_looks_like_them)
{
    char path[] = "/tmp/qshield-recording.XXXXXX";
    int fd = mkstemp(path);
    cr_assert(write_all(fd, bytes_of("{\"argv\": [\"bjobs\", \"\\udce6\"], \"env\": {}, \"exit\": -6, "
                                     "\"stdout\": \"\\udca5 \\\\udca5 \\ud83d\\udc80 \\u00e9\"}\n")));
    close(fd);
    Recording recording = recording_load_path(path);
    unlink(path);
    const Recorded *call = recording_find(&recording, NULL, ARGV("bjobs", "\xe6"));
    cr_assert(call);
    expect_output(output_of("\xa5 \\udca5 \xf0\x9f\x92\x80 \xc3\xa9", "", -1), call->output, call->label);
    cr_expect_null(recording_find(&recording, NULL, ARGV("bjobs")));
    recording_release(&recording);
}
