#include "proxy/cli/findings.h"

#include <stdarg.h>
#include <stdio.h>

void findings_add(Findings *findings, Grade grade, const char *remedy, const char *format, ...)
{
    static const char *const LABELS[GRADES] = {"ok", "note", "problem"};
    findings->counts[grade]++;
    printf("%-9s", LABELS[grade]);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    if (remedy)
        printf("%-9s%s\n", "", remedy);
}
