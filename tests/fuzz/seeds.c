/* `seeds DIR` writes each recorded call into DIR/arguments, DIR/outputs and DIR/wire, as those fuzzers read
 * it. */
#include "proxy/base/files.h"
#include "proxy/base/limits.h"
#include "proxy/base/memory.h"
#include "proxy/base/version.h"
#include "shims/commands.h"
#include "shims/marks.h"
#include "shims/wire.h"
#include "tests/fuzz/sample.h"

#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int create_seed(const char *fuzzer, Bytes content)
{
    char *path = formatted("%s/%016" PRIx64, fuzzer, bytes_hash(content, 0));
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        err(1, "cannot write the seed %s", path);
    free(path);
    return fd;
}

static void save(const char *fuzzer, Buffer *input)
{
    int fd = create_seed(fuzzer, buffer_bytes(input));
    write_all(fd, buffer_bytes(input));
    close(fd);
    buffer_release(input);
}

static void save_wire_seeds(const Recorded *call)
{
    Buffer input = {0};
    wire_encode_request(&(WireRequest){.version = QSHIELD_VERSION,
                                       .command = call->argv.items[0],
                                       .real_path = "/usr/bin/real",
                                       .args = words_list(&call->argv) + 1,
                                       .arg_count = call->argv.count - 1,
                                       .environment = words_list(&call->environment)},
                        &input);
    save("wire", &input);
    wire_encode_reply(
        &(Reply){.action = ACTION_PRINT, .out = bytes_head(call->output.out, 40), .err = call->output.err},
        &input);
    save("wire", &input);
    int fd = create_seed("wire", call->output.err);
    mark_write(fd, &(Mark){.command = bytes_of(call->argv.items[0]), .payload = call->output.err});
    close(fd);
}

static void save_call(size_t dialect, const char *version, const Recorded *call)
{
    Buffer input = {0};
    sample_write(dialect, version, call, &input);
    if (input.size <= 16 * KIB)
        save("outputs", &input);
    buffer_release(&input);
    sample_write(dialect, version, &(Recorded){.argv = call->argv, .environment = call->environment}, &input);
    save("arguments", &input);
}

/* Recordings hold status calls alone. */
static void save_commands(size_t dialect, const char *version)
{
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; command->name; command++) {
        Recorded call = {.argv = words_from(ARGV(command->name, "12", "13.1")),
                         .output = output_of("12\n", "", 0)};
        if (strcmp(command->dialect, DIALECTS[dialect]->name) == 0)
            save_call(dialect, version, &call);
        words_release(&call.argv);
    }
}

static void save_dialect(size_t dialect, const char *checkout)
{
    Buffer version = {0};
    glob_t files = {0};
    glob(formatted("%s/tests/recordings/%s/*.jsonl", checkout, DIALECTS[dialect]->name), 0, NULL, &files);
    for (size_t file = 0; file < files.gl_pathc; file++) {
        Recording recording = recording_load_path(files.gl_pathv[file]);
        for (const Recorded *call = recording.calls; call < recording.calls + recording.count; call++)
            if (DIALECTS[dialect]->recognise(call->output.out, call->output.err, call->output.status,
                                             &version))
                break;
        for (size_t i = 0; i < recording.count; i++)
            save_call(dialect, buffer_text(&version), &recording.calls[i]);
        if (recording.count)
            save_wire_seeds(&recording.calls[recording.count / 2]);
        recording_release(&recording);
    }
    save_commands(dialect, buffer_text(&version));
    globfree(&files);
}

int main(int argc, char **argv)
{
    char *checkout = getcwd(NULL, 0);
    if (argc != 2 || chdir(argv[1]) != 0)
        errx(2, "usage: seeds DIR");
    for (size_t i = 0; DIALECTS[i]; i++)
        save_dialect(i, checkout);
    return 0;
}
