/* HMAC-SHA-256 (RFC 2104, FIPS 180-4), which browsers have and none of our libraries exports. */
#ifndef QSHIELD_HTTP_HMAC_H
#define QSHIELD_HTTP_HMAC_H

#include "common/bytes.h"

enum { HMAC_BYTES = 32, HMAC_LONGEST_KEY = 64 };

void hmac_sha256(Bytes key, Bytes message, unsigned char result[HMAC_BYTES]);

#endif
