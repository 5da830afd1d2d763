#include "shims/in_job.h"

#include "common/job.h"
#include "common/runtime.h"
#include "common/words.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { ONE_OFF_CALLS = 3, SLOTS = 4096 };

/* A job's place in RUNTIME_JOB_CALLS. One that loses it, or an update, starts again, which is safe. */
typedef struct {
    uint64_t run;
    uint8_t calls;
    bool has_named_itself;
    bool has_marked;
} Slot;

bool runs_in_hook(const char *command)
{
    for (const Trait *hook = NULL; (hook = next_trait(hook, TRAIT_HOOK, command));)
        for (char *const *entry = environ; *entry; entry++)
            if (**entry == hook->text[0] && strncmp(*entry, hook->text, strlen(hook->text)) == 0)
                return true;
    return false;
}

/* The job that this process belongs to, and its array if that has another number. */
static JobKeys own_jobs(const char *command)
{
    JobKeys jobs = {0};
    for (const Trait *variable = NULL; (variable = next_trait(variable, TRAIT_JOB_VARIABLE, command));) {
        Bytes id = bytes_of(getenv(variable->text));
        uint64_t number = 0;
        if (bytes_take_number(&id, &number) && job_plain(number) != JOB_NONE)
            keys_add(&jobs, job_plain(number));
    }
    keys_sort(&jobs);
    return jobs;
}

bool launches_step(const Shim *shim)
{
    const Trait *step = next_trait(NULL, TRAIT_STEP, shim->argv[0]);
    if (!step || (*step->text && !list_has(shim_args(shim), step->text)))
        return false;
    JobKeys jobs = own_jobs(shim->argv[0]);
    bool is_in_job = jobs.count > 0;
    keys_release(&jobs);
    return is_in_job;
}

static bool names_any(const char *const *args, const JobKeys *jobs)
{
    for (; *args; args++) {
        for (const char *at = *args; *at; at++) {
            bool starts_number =
                isdigit((unsigned char)*at) && (at == *args || !isdigit((unsigned char)at[-1]));
            if (starts_number && keys_has(jobs, job_plain(strtoull(at, NULL, 10))))
                return true;
        }
    }
    return false;
}

static uint64_t identify_run(const char *command)
{
    static const TraitKind KINDS[] = {TRAIT_JOB_VARIABLE, TRAIT_RUN_VARIABLE};
    uint64_t run = cluster_of((const char *const *)environ);
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++)
        for (const Trait *variable = NULL; (variable = next_trait(variable, KINDS[i], command));)
            if (getenv(variable->text))
                run = bytes_hash(bytes_of(getenv(variable->text)), number_hash(i, run));
    return run;
}

static JobCall advance(Slot *slot, const Shim *shim, const JobKeys *jobs)
{
    if (slot->calls <= ONE_OFF_CALLS)
        slot->calls++;
    if (!slot->has_named_itself && names_any(shim_args(shim), jobs)) {
        slot->has_named_itself = true;
        slot->has_marked = false; /* what that call shows is not taken back either */
        return JOB_CALL_ABOUT_ITSELF;
    }
    if (!slot->has_marked)
        shim_mark(shim, MARK_JOBS, (Bytes){(const char *)jobs->items, jobs->count * sizeof(JobKey)});
    slot->has_marked = true;
    return slot->calls <= ONE_OFF_CALLS ? JOB_CALL_ONE_OFF : JOB_CALL_USUAL;
}

static JobCall count_in_file(int fd, const Shim *shim, const JobKeys *jobs)
{
    uint64_t run = identify_run(shim->argv[0]);
    off_t offset = (off_t)(run % SLOTS * sizeof(Slot));
    Slot slot;
    if (fd < 0 || pread(fd, &slot, sizeof slot, offset) != sizeof slot || slot.run != run) {
        memset(&slot, 0, sizeof slot);
        slot.run = run;
    }
    Slot before = slot;
    JobCall call = advance(&slot, shim, jobs);
    if (slot.calls != before.calls || slot.has_marked != before.has_marked || call == JOB_CALL_ABOUT_ITSELF)
        runtime_file_write(fd, (Bytes){(const char *)&slot, sizeof slot}, offset);
    return call;
}

JobCall count_job_call(const Shim *shim)
{
    JobKeys jobs = own_jobs(shim->argv[0]);
    if (!jobs.count)
        return JOB_CALL_USUAL;
    Runtime runtime;
    int fd = runtime_open(&runtime) == DIRECTORY_PRIVATE
                 ? runtime_file_open(runtime.fd, RUNTIME_JOB_CALLS, O_RDWR)
                 : -1;
    runtime_close(&runtime);
    JobCall call = count_in_file(fd, shim, &jobs);
    if (fd >= 0)
        close(fd);
    keys_release(&jobs);
    return call;
}
