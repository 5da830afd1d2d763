#include "tests/unit/cache_fixture.h"

#include "common/files.h"
#include "common/memory.h"
#include "common/version.h"

#include <fcntl.h>
#include <unistd.h>

CacheFixture fixture;

void cache_set_up(void)
{
    char folder[] = "/tmp/qshield-cache.XXXXXX";
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    unsetenv("SUDO_UID");
    unsetenv("HOME");
    setenv("QSHIELD_DIR", folder, 1);
    cr_assert_eq(runtime_open(&fixture.runtime), DIRECTORY_PRIVATE);
    fixture.store = store_prepare(RUNTIME_STORE, "boot");
}

void cache_tear_down(void)
{
    request_release(fixture.request);
    store_close(fixture.store);
    cr_assert_eq(chdir("/"), 0);
    must_run(ARGV("rm", "-rf", fixture.runtime.path));
    runtime_close(&fixture.runtime);
}

const Request *request_for(const char *const *argv)
{
    char *root = formatted("SGE_ROOT=%s", fixture.runtime.path);
    WireRequest wire = {.version = QSHIELD_VERSION,
                        .command = argv[0],
                        .real_path = "/nonexistent",
                        .args = argv + 1,
                        .environment = ARGV(root)};
    while (wire.args[wire.arg_count])
        wire.arg_count++;
    Buffer body = {0};
    wire_encode_request(&wire, &body);
    free(root);
    request_release(fixture.request);
    fixture.request = request_open(&body);
    cr_assert(fixture.request);
    request_classify(fixture.request, dialect_named("sge"), "SGE 8.1.9", "ada", "/nonexistent");
    return fixture.request;
}

void write_to_file(const char *path, int flags, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
    cr_assert(fd >= 0 && write_all(fd, bytes_of(text)) && close(fd) == 0, "cannot write %s", path);
}
