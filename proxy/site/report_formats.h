/* The usage report for people, for scripts and for node_exporter. */
#ifndef QSHIELD_SITE_REPORT_FORMATS_H
#define QSHIELD_SITE_REPORT_FORMATS_H

#include "common/buffer.h"
#include "proxy/site/usage_report.h"

typedef enum { ROWS_OF_USERS, ROWS_OF_PROGRAMS } ReportRows;

/* The trial's columns appear once a trial has counted something. */
void report_as_table(const UsageReport *report, ReportRows rows, Buffer *text);
/* These two have the programs beside the users, not in their place. */
void report_as_json(const UsageReport *report, ReportRows rows, Buffer *text);
void report_as_prometheus(const UsageReport *report, ReportRows rows, Buffer *text);
/* Lines for site.conf, with comments. */
void report_suggestions(const UsageReport *report, Buffer *text);

#endif
