#include "tests/system/relay.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static FILE *requests;
static FILE *replies;

static void put_bytes(FILE *stream, Bytes bytes)
{
    fwrite(&bytes.size, sizeof bytes.size, 1, stream);
    if (bytes.size)
        fwrite(bytes.data, 1, bytes.size, stream);
}

static Buffer get_bytes(FILE *stream)
{
    Buffer bytes = {0};
    size_t size = 0;
    if (fread(&size, sizeof size, 1, stream) != 1 ||
        fread(buffer_reserve(&bytes, size), 1, size, stream) != size)
        errx(1, "the relay into the lab broke off");
    buffer_resize(&bytes, size);
    return bytes;
}

static void put_list(FILE *stream, const char *const *list)
{
    Buffer joined = {0};
    for (; list && *list; list++) {
        buffer_add_text(&joined, *list);
        buffer_add_char(&joined, '\0');
    }
    put_bytes(stream, buffer_bytes(&joined));
    buffer_release(&joined);
}

static Words get_list(FILE *stream)
{
    Buffer joined = get_bytes(stream);
    Words list = {0};
    Bytes word;
    for (Bytes rest = buffer_bytes(&joined); bytes_take_field(&rest, '\0', &word);)
        words_add_bytes(&list, word);
    buffer_release(&joined);
    return list;
}

int relay_serve(void)
{
    for (int streams; (streams = getchar()) != EOF;) {
        Words argv = get_list(stdin);
        Words environment = get_list(stdin);
        Ran ran = process_run((Launch){words_list(&argv), environment.count ? words_list(&environment) : NULL,
                                       (Streams)streams});
        fwrite(&ran, sizeof ran, 1, stdout);
        put_bytes(stdout, buffer_bytes(&ran.out));
        put_bytes(stdout, buffer_bytes(&ran.err));
        fflush(stdout);
        ran_release(&ran);
        words_release(&argv);
        words_release(&environment);
    }
    return 0;
}

void relay_open(const char *const *argv)
{
    int inward[2];
    int outward[2];
    if (pipe2(inward, O_CLOEXEC) != 0 || pipe2(outward, O_CLOEXEC) != 0)
        err(1, "cannot make the relay's pipes");
    if (fork() == 0) {
        dup2(inward[0], STDIN_FILENO);
        dup2(outward[1], STDOUT_FILENO);
        execv(argv[0], (char *const *)argv);
        _exit(127);
    }
    close(inward[0]);
    close(outward[1]);
    requests = fdopen(inward[1], "w");
    replies = fdopen(outward[0], "r");
}

Ran relay_run(Launch launch)
{
    putc((int)launch.streams, requests);
    put_list(requests, launch.argv);
    put_list(requests, launch.environment);
    fflush(requests);
    Ran ran;
    if (fread(&ran, sizeof ran, 1, replies) != 1)
        errx(1, "the relay into the lab gave no answer to %s", launch.argv[0]);
    ran.out = get_bytes(replies);
    ran.err = get_bytes(replies);
    return ran;
}
