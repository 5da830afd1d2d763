/* The files that are compiled into the program. */
#ifndef QSHIELD_HTTP_PAGE_H
#define QSHIELD_HTTP_PAGE_H

#include "common/buffer.h"

/* The page as one document, which holds no data, and the Content-Security-Policy that admits only its parts.
 */
void page_compose(Buffer *html, Buffer *policy);
Bytes openapi_document(void);

#endif
