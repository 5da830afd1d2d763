#include "proxy/http/core/hmac.h"

#include "common/buffer.h"

#include <assert.h>

enum { BLOCK_BYTES = 64, LENGTH_BYTES = 8, ROUNDS = 64, STATE_WORDS = 8 };

static const uint32_t INITIAL_STATE[STATE_WORDS] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                                    0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
static const uint32_t ROUND_CONSTANTS[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word >> bits | word << (32 - bits);
}

static void expand(const unsigned char *block, uint32_t w[ROUNDS])
{
    for (size_t t = 0; t < BLOCK_BYTES / 4; t++, block += 4)
        w[t] = (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 | (uint32_t)block[2] << 8 | block[3];
    for (size_t t = BLOCK_BYTES / 4; t < ROUNDS; t++)
        w[t] = w[t - 16] + (rotate(w[t - 15], 7) ^ rotate(w[t - 15], 18) ^ w[t - 15] >> 3) + w[t - 7] +
               (rotate(w[t - 2], 17) ^ rotate(w[t - 2], 19) ^ w[t - 2] >> 10);
}

static void compress(uint32_t state[STATE_WORDS], const unsigned char *block)
{
    enum { A, B, C, D, E, F, G, H };
    uint32_t w[ROUNDS];
    uint32_t v[STATE_WORDS];
    expand(block, w);
    memcpy(v, state, sizeof v);
    for (size_t t = 0; t < ROUNDS; t++) {
        uint32_t first = v[H] + (rotate(v[E], 6) ^ rotate(v[E], 11) ^ rotate(v[E], 25)) +
                         ((v[E] & v[F]) ^ (~v[E] & v[G])) + ROUND_CONSTANTS[t] + w[t];
        uint32_t second = (rotate(v[A], 2) ^ rotate(v[A], 13) ^ rotate(v[A], 22)) +
                          ((v[A] & v[B]) ^ (v[A] & v[C]) ^ (v[B] & v[C]));
        memmove(&v[B], &v[A], sizeof v - sizeof v[H]);
        v[E] += first;
        v[A] = first + second;
    }
    for (size_t i = 0; i < STATE_WORDS; i++)
        state[i] += v[i];
}

static void pad(Buffer *message)
{
    uint64_t bits = 8 * (uint64_t)message->size;
    buffer_add_char(message, (char)0x80);
    while ((message->size + LENGTH_BYTES) % BLOCK_BYTES)
        buffer_add_char(message, 0);
    for (int shift = 8 * (LENGTH_BYTES - 1); shift >= 0; shift -= 8)
        buffer_add_char(message, (char)(bits >> shift));
}

/* SHA-256 of one block, which is the key under `mask`, and then `text`. */
static void hash_with_key(Bytes key, char mask, Bytes text, unsigned char result[HMAC_BYTES])
{
    Buffer message = {0};
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        buffer_add_char(&message, (char)(i < key.size ? key.data[i] ^ mask : mask));
    buffer_add(&message, text);
    pad(&message);
    uint32_t state[STATE_WORDS];
    memcpy(state, INITIAL_STATE, sizeof state);
    for (size_t offset = 0; offset < message.size; offset += BLOCK_BYTES)
        compress(state, (const unsigned char *)message.data + offset);
    for (size_t i = 0; i < HMAC_BYTES; i++)
        result[i] = (unsigned char)(state[i / 4] >> (24 - 8 * (i % 4)));
    buffer_release(&message);
}

void hmac_sha256(Bytes key, Bytes message, unsigned char result[HMAC_BYTES])
{
    assert(key.size <= HMAC_LONGEST_KEY);
    unsigned char inner[HMAC_BYTES];
    hash_with_key(key, 0x36, message, inner);
    hash_with_key(key, 0x5c, (Bytes){(const char *)inner, sizeof inner}, result);
}
