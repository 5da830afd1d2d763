#include "proxy/http/core/hmac.h"

#include "common/buffer.h"

#include <criterion/criterion.h>

static void expect_hmac(const char *key, const char *message, const char *expected)
{
    unsigned char digest[HMAC_BYTES];
    hmac_sha256(bytes_of(key), bytes_of(message), digest);
    Buffer hex = {0};
    for (size_t i = 0; i < HMAC_BYTES; i++)
        buffer_printf(&hex, "%02x", digest[i]);
    cr_expect_str_eq(buffer_text(&hex), expected);
    buffer_release(&hex);
}

/* The values are Python's hmac module's. At 56 bytes the length no longer fits in the message's block. */
Test(hmac, agrees_with_another_implementation)
{
    expect_hmac("key", "", "5d5d139563c95b5967b9bd9a8c9b233a9dedb45072794cd232dc1b74832607d0");
    expect_hmac("key", "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
                "7435020c46cf8de53b8635605e185d34426bf37a0a0f0293abcf30860a58370e");
    expect_hmac("key", "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
                "89d0ea3a1e32e5f3c1778ea1f4669418195dc09a20de52b710d3a7da7ce9d3a6");
    expect_hmac("kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk",
                "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
                "6c5d941ffa5c767ab48ab913e070f40807115a8478907ad61bee6f2283c72966");
}
