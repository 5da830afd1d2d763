/* libmicrohttpd, back to the version of RHEL 8. */
#ifndef QSHIELD_HTTP_LIBRARY_H
#define QSHIELD_HTTP_LIBRARY_H

#include <microhttpd.h>

#if MHD_VERSION < 0x00097002
typedef int MhdResult;
#else
typedef enum MHD_Result MhdResult;
#endif

#endif
