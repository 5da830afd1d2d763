/* Time per call against the number of jobs stored, as SVG. Times are in microseconds. */
#ifndef QSHIELD_BENCH_PLOT_H
#define QSHIELD_BENCH_PLOT_H

#include <stddef.h>

typedef struct {
    size_t jobs;
    double median;
    double p99;
} PlotPoint;

void plot_write(const char *path, const PlotPoint *points, size_t count, double empty_dynamic,
                double empty_static);

#endif
