#ifndef QSHIELD_COMMON_SITE_FILE_H
#define QSHIELD_COMMON_SITE_FILE_H

/* No variable or option moves it. */
#define SITE_FILE "/etc/qshield/site.conf"

#endif
