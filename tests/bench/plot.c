#include "tests/bench/plot.h"

#include "tests/bench/report.h"

#include <math.h>
#include <stdio.h>

enum { WIDTH = 760, HEIGHT = 360, LEFT = 64, RIGHT = 560, TOP = 48, BOTTOM = 304, MOST_TICKS = 7 };

typedef struct {
    FILE *file;
    const PlotPoint *points;
    size_t count;
    double tick;
    double longest;
    double label_y; /* of the latest label, which the next one stays below */
} Plot;

static double x_of(const Plot *plot, size_t index)
{
    double first = log((double)plot->points[0].jobs);
    double span = log((double)plot->points[plot->count - 1].jobs) - first;
    return LEFT + (RIGHT - LEFT) * (log((double)plot->points[index].jobs) - first) / span;
}

static double y_of(const Plot *plot, double time)
{
    return BOTTOM - (BOTTOM - TOP) * time / plot->longest;
}

static void draw_axes(const Plot *plot)
{
    for (int i = 0; i * plot->tick <= plot->longest; i++) {
        double y = y_of(plot, i * plot->tick);
        fprintf(plot->file, "<path d='M%d %.1fH%d' stroke='#ddd'/>\n", LEFT, y, RIGHT);
        fprintf(plot->file, "<text x='%d' y='%.1f' text-anchor='end'>%.0f</text>\n", LEFT - 10, y + 4,
                i * plot->tick);
    }
    for (size_t i = 0; i < plot->count; i++)
        fprintf(plot->file, "<text x='%.1f' y='%d' text-anchor='middle'>%zu,000</text>\n", x_of(plot, i),
                BOTTOM + 20, plot->points[i].jobs / 1000);
    fprintf(plot->file,
            "<text x='%d' y='%d' text-anchor='middle'>jobs stored (logarithmic)</text>\n"
            "<text x='16' y='26' font-size='15'>Time of a cached qstat -j, whole process, in µs</text>\n",
            (LEFT + RIGHT) / 2, BOTTOM + 42);
}

static void draw_label(Plot *plot, const char *label, const char *colour, double time)
{
    plot->label_y = fmax(y_of(plot, time) + 4, plot->label_y + 15);
    fprintf(plot->file, "<text x='%d' y='%.1f' fill='%s'>%s</text>\n", RIGHT + 12, plot->label_y, colour,
            label);
}

static double median_of(const PlotPoint *point)
{
    return point->median;
}

static double p99_of(const PlotPoint *point)
{
    return point->p99;
}

static void draw_series(Plot *plot, const char *label, const char *colour, double (*time)(const PlotPoint *))
{
    fprintf(plot->file, "<polyline fill='none' stroke='%s' stroke-width='2' points='", colour);
    for (size_t i = 0; i < plot->count; i++)
        fprintf(plot->file, "%.1f,%.1f ", x_of(plot, i), y_of(plot, time(&plot->points[i])));
    fputs("'/>\n", plot->file);
    for (size_t i = 0; i < plot->count; i++)
        fprintf(plot->file, "<circle cx='%.1f' cy='%.1f' r='4' fill='%s'/>\n", x_of(plot, i),
                y_of(plot, time(&plot->points[i])), colour);
    draw_label(plot, label, colour, time(&plot->points[plot->count - 1]));
}

static void draw_baseline(Plot *plot, const char *label, double time)
{
    fprintf(plot->file, "<path d='M%d %.1fH%d' stroke='#555' stroke-dasharray='5 4'/>\n", LEFT,
            y_of(plot, time), RIGHT);
    draw_label(plot, label, "#555", time);
}

void plot_write(const char *path, const PlotPoint *points, size_t count, double empty_dynamic,
                double empty_static)
{
    Plot plot = {fopen(path, "we"), points, count, .tick = 50, .longest = empty_dynamic};
    require(plot.file, "cannot write %s: %m", path);
    for (size_t i = 0; i < count; i++)
        plot.longest = fmax(plot.longest, points[i].p99);
    while (plot.longest > MOST_TICKS * plot.tick)
        plot.tick *= 2;
    plot.longest = ceil(plot.longest / plot.tick) * plot.tick;
    fprintf(plot.file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' "
            "font-size='13'>\n<rect width='100%%' height='100%%' fill='#fff'/>\n",
            WIDTH, HEIGHT);
    draw_axes(&plot);
    draw_series(&plot, "qshield, p99", "#c05600", p99_of);
    bool beats_dynamic = points[count - 1].median < empty_dynamic;
    if (!beats_dynamic)
        draw_series(&plot, "qshield, median", "#0b63b6", median_of);
    draw_baseline(&plot, "empty program, dynamic", empty_dynamic);
    if (beats_dynamic)
        draw_series(&plot, "qshield, median", "#0b63b6", median_of);
    draw_baseline(&plot, "empty program, static", empty_static);
    fputs("</svg>\n", plot.file);
    require(fclose(plot.file) == 0, "cannot write %s: %m", path);
}
