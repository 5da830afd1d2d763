/* `make bench-service`, or with MEASURES="users hosts size". */
#include "common/memory.h"
#include "tests/service/bench/measures.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *name;
    bool (*run)(void);
} MEASURES[] = {{"users", measure_users}, {"hosts", measure_hosts}, {"size", measure_size}};

Duration counted_time(void)
{
    return (Duration)number_from_environment("BENCH_SECONDS", 60) * SECOND;
}

void print_figure(const char *label, double value)
{
    printf("  %-66s %10.5g\n", label, value);
}

bool print_with_target(const char *label, double value, const char *relation, double target)
{
    bool is_met = relation[0] == '<' ? value <= target : value >= target;
    printf("  %-66s %10.5g   %s %g%s\n", label, value, relation, target, is_met ? "" : "   MISSED");
    return is_met;
}

/* In a process of its own, as each makes a site. */
static bool run_apart(bool (*run)(void))
{
    pid_t child = fork();
    if (child == 0)
        exit(run() ? EXIT_SUCCESS : EXIT_FAILURE);
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
    if (geteuid() != 0) {
        fputs("bench-service needs root\n", stderr);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool all_met = true;
    for (size_t i = 0; i < COUNT_OF(MEASURES); i++) {
        if (argc > 1 && !list_has((const char *const *)argv + 1, MEASURES[i].name))
            continue;
        printf("%s\n", MEASURES[i].name);
        all_met &= run_apart(MEASURES[i].run);
    }
    return all_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
