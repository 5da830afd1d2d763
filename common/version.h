#ifndef QSHIELD_COMMON_VERSION_H
#define QSHIELD_COMMON_VERSION_H

/* The Makefile and the packages read this line. */
#define QSHIELD_VERSION "0.2.0"

#endif
