/* Any bytes as a JSON string. A byte that is not part of valid UTF-8 becomes U+FFFD. */
#ifndef QSHIELD_HTTP_JSON_TEXT_H
#define QSHIELD_HTTP_JSON_TEXT_H

#include "common/buffer.h"

#include <jansson.h>

/* With its quotes. Control characters and `<` are escaped. */
void add_json_string(Buffer *json, Bytes text);
/* As a value for jansson. */
json_t *json_text(Bytes text);

#endif
