/* The figures of docs/site-service.md. Each prints its rows, and returns whether its targets are met. */
#ifndef QSHIELD_TESTS_SERVICE_MEASURES_H
#define QSHIELD_TESTS_SERVICE_MEASURES_H

#include "tests/service/cluster.h"

bool measure_users(void);
bool measure_hosts(void);
bool measure_size(void);

/* How long each measure counts: BENCH_SECONDS, or a minute. */
Duration counted_time(void);
void print_figure(const char *label, double value);
bool print_with_target(const char *label, double value, const char *relation, double target);

#endif
