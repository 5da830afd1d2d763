/* `qacct [-f FILE] [-o OWNER] -j JOB`. Like the real one, it reads the whole file and asks no server. */
#include "tests/standin/server.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUEUE,
    HOST,
    GROUP,
    OWNER,
    NAME,
    NUMBER,
    SUBMITTED = 8,
    STARTED,
    ENDED,
    FAILED,
    STATUS,
    WALLCLOCK,
    USED
};

static void say_date(const char *label, const char *seconds)
{
    int64_t date = strtoll(seconds, NULL, 10);
    say("%-13s%s\n", label, date ? date_text(date, "%a %b %e %T %Y") : "-/-");
}

static void say_record(char *const *fields)
{
    say("==============================================================\n"
        "qname        %-20s\nhostname     %-20s\ngroup        %-20s\nowner        %-20s\n"
        "jobname      %-20s\njobnumber    %-20s\ntaskid       undefined\n",
        fields[QUEUE], fields[HOST], fields[GROUP], fields[OWNER], fields[NAME], fields[NUMBER]);
    say_date("qsub_time", fields[SUBMITTED]);
    say_date("start_time", fields[STARTED]);
    say_date("end_time", fields[ENDED]);
    say("granted_pe   NONE                \nslots        1                   \n"
        "failed       %-5s\nexit_status  %-20s\nru_wallclock %ss\ncpu          0.012s\ncategory     NONE\n",
        strcmp(fields[FAILED], "28") == 0 ? "28  : changing into working directory" : fields[FAILED],
        fields[STATUS], fields[WALLCLOCK]);
}

static size_t show_records(FILE *file, const char *job, const char *owner)
{
    size_t shown = 0;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        char *fields[USED];
        char *rest = line;
        for (size_t i = 0; i < USED; i++)
            fields[i] = strsep(&rest, ":");
        if (!rest || (owner && strcmp(owner, fields[OWNER]) != 0))
            continue;
        if (strcmp(job, "*") == 0 || strcmp(job, fields[isdigit((unsigned char)*job) ? NUMBER : NAME]) == 0) {
            say_record(fields);
            shown++;
        }
    }
    return shown;
}

static const char *value_of(const char *option, char *const *argv)
{
    for (argv++; argv[0] && argv[1]; argv += 2)
        if (strcmp(argv[0], option) == 0)
            return argv[1];
    return NULL;
}

int sge_qacct(int argc, char **argv)
{
    const char *job = value_of("-j", argv);
    const char *owner = value_of("-o", argv);
    const char *path = value_of("-f", argv);
    if (!job || argc != 3 + (owner ? 2 : 0) + (path ? 2 : 0)) {
        fputs("SGE 8.1.9\nusage: qacct [-f file] [-o owner] -j job\n", stderr);
        return 1;
    }
    cluster_settle();
    path = path ? path : cluster_path("default/common/accounting");
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file) {
        fprintf(stderr, "%s: %s\n", path, strerror(errno));
        say("no jobs running since startup\n");
        return 1;
    }
    if (show_records(file, job, owner))
        return 0;
    fprintf(stderr, "error: job %s %s %s\n", isdigit((unsigned char)*job) ? "id" : "name", job,
            cluster->faults[FAULT_WORDING] != 0 ? "has no record" : "not found");
    return miss_status(1);
}
