#include "proxy/site/service/secrets.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/log.h"
#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE (256 * KIB)
enum { SHORTEST_TOKEN = 24 };

static const char *flaw_of(int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return "it is not a file";
    if (file.st_uid != 0 && file.st_uid != geteuid())
        return "another user owns it";
    return file.st_mode & (S_IRWXG | S_IRWXO) ? "others have access to it (its mode must be 600 or 400)"
                                              : NULL;
}

SecretFile secret_read(const char *name, Buffer *content, Buffer *problem)
{
    char *path = formatted(SECRETS_FOLDER "/%s", name);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_absent = fd < 0 && errno == ENOENT;
    const char *flaw = fd < 0 ? strerror(errno) : bytes_ends(bytes_of(name), ".crt") ? NULL : flaw_of(fd);
    if (!flaw && !read_all(fd, LARGEST_FILE, content))
        flaw = strerror(errno);
    if (flaw)
        buffer_printf(problem, "cannot use %s: %s", path, flaw);
    if (fd >= 0)
        close(fd);
    free(path);
    return !flaw ? SECRET_READ : is_absent ? SECRET_ABSENT : SECRET_UNFIT;
}

SecretFile secret_read_lines(const char *name, Words *lines, Buffer *problem)
{
    Buffer content = {0};
    SecretFile outcome = secret_read(name, &content, problem);
    Bytes rest = buffer_bytes(&content);
    bytes_take_prefix(&rest, "\xef\xbb\xbf");
    for (Bytes line; outcome == SECRET_READ && bytes_take_line(&rest, &line);) {
        line = bytes_trim(line);
        if (line.size && line.data[0] != '#')
            words_add_bytes(lines, line);
    }
    buffer_release(&content);
    return outcome;
}

bool tokens_load(Tokens *tokens, Buffer *problem)
{
    words_release(&tokens->list);
    tokens->read = clock_now();
    if (secret_read_lines("tokens", &tokens->list, problem) != SECRET_READ)
        return false;
    for (size_t i = 0; i < tokens->list.count; i++) {
        const char *token = tokens->list.items[i];
        if (strlen(token) >= SHORTEST_TOKEN && !strpbrk(token, " \t"))
            continue;
        buffer_printf(problem, "cannot use %s/tokens: token %zu is not one word of %d characters or more",
                      SECRETS_FOLDER, i + 1, SHORTEST_TOKEN);
        words_release(&tokens->list);
        return false;
    }
    return true;
}

static bool is_token(Bytes presented, const char *token)
{
    if (presented.size != strlen(token))
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < presented.size; i++)
        difference |= (unsigned char)(presented.data[i] ^ token[i]);
    return difference == 0;
}

bool tokens_accept(Tokens *tokens, const char *authorization)
{
    static const char SCHEME[] = "Bearer ";
    if (!authorization || strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
        return false;
    Buffer problem = {0};
    bool had_some = tokens->list.count > 0;
    if (clock_now() - tokens->read > SECOND && !tokens_load(tokens, &problem) && had_some)
        log_line("%s; no token is accepted", buffer_text(&problem));
    buffer_release(&problem);
    Bytes presented = bytes_trim(bytes_of(authorization + strlen(SCHEME)));
    bool is_known = false;
    for (size_t i = 0; i < tokens->list.count; i++)
        is_known |= is_token(presented, tokens->list.items[i]);
    return is_known;
}
