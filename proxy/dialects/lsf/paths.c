#include "proxy/dialects/lsf/paths.h"

#include "proxy/dialects/lsf/lsf.h"

#include <ctype.h>
#include <inttypes.h>

typedef struct {
    JobKey job;
    bool is_ibm;
    Bytes folder; /* of relative names; empty if it is not known */
} Naming;

/* Of `, LABEL <value>` in an event. A value may hold `>`, so it ends where the next label or the event does.
 */
static Bytes labelled(Bytes event, const char *label)
{
    Bytes value = bytes_after(event, bytes_find(event, label) + strlen(label));
    for (size_t end = 0; end < value.size; end++) {
        Bytes rest = bytes_after(value, end);
        if (bytes_take_prefix(&rest, ">;")
                ? !bytes_trim(rest).size
                : bytes_take_prefix(&rest, ">, ") && rest.size &&
                      (isupper((unsigned char)rest.data[0]) || isdigit((unsigned char)rest.data[0])))
            return bytes_head(value, end);
    }
    return (Bytes){0};
}

static void find_work_dir(const Invocation *invocation, const LsfLongRecord *facts, Buffer *work_dir)
{
    Bytes folder = labelled(facts->run_event, ", Execution CWD <");
    /* What bsub -cwd gave has patterns of its own. */
    if (!folder.size && !bytes_has(facts->submit_event, ", Specified CWD <"))
        folder = labelled(facts->submit_event, ", CWD <");
    bool is_own = invocation->user && invocation->home && bytes_is(facts->user, invocation->user);
    if (is_own && bytes_take_prefix(&folder, "$HOME"))
        buffer_add_text(work_dir, invocation->home);
    buffer_add(work_dir, folder);
    if (!bytes_starts(buffer_bytes(work_dir), "/"))
        buffer_release(work_dir);
}

static uint64_t index_of(JobKey job)
{
    return job_is_task(job) ? job_task_index(job) : 0;
}

/* False at one of IBM LSF's further patterns. */
static bool add_expanded(const Naming *naming, Bytes name, Buffer *path)
{
    while (name.size) {
        if (bytes_take_prefix(&name, "%J")) {
            buffer_add_number(path, job_number(naming->job));
        } else if (bytes_take_prefix(&name, "%I")) {
            buffer_add_number(path, index_of(naming->job));
        } else if (name.data[0] == '%' && naming->is_ibm) {
            return false;
        } else {
            buffer_add_char(path, name.data[0]);
            name = bytes_after(name, 1);
        }
    }
    return true;
}

/* In a folder, the file is named after the job. OpenLava has a task's index in that number's upper half. */
static bool add_default_name(const Naming *naming, const char *extension, Buffer *path)
{
    buffer_printf(path, "%" PRIu64 "%s", index_of(naming->job) << 32 | job_number(naming->job), extension);
    return !(naming->is_ibm && job_is_task(naming->job));
}

static void find_file(const Naming *naming, Bytes name, const char *extension, Buffer *path)
{
    bool is_relative = !bytes_starts(name, "/");
    if (!name.size || (is_relative && !naming->folder.size))
        return;
    if (is_relative)
        buffer_printf(path, "%.*s%s", BYTES_ARG(naming->folder), bytes_ends(naming->folder, "/") ? "" : "/");
    if (!add_expanded(naming, name, path) ||
        (bytes_ends(name, "/") && !add_default_name(naming, extension, path)))
        buffer_release(path);
}

static Bytes file_name(Bytes event, const char *label, const char *overwriting_label)
{
    return labelled(event, bytes_has(event, label) ? label : overwriting_label);
}

LsfPaths lsf_paths(const Invocation *invocation, JobKey job, const LsfLongRecord *facts)
{
    LsfPaths paths = {0};
    Bytes event = facts->submit_event;
    find_work_dir(invocation, facts, &paths.work_dir);
    Naming naming = {.job = job, .is_ibm = lsf_is_ibm(invocation)};
    if (!bytes_has(event, ", Output Directory <"))
        naming.folder = buffer_bytes(&paths.work_dir);
    find_file(&naming, file_name(event, ", Output File <", ", Output File (overwrite) <"), ".out",
              &paths.out);
    /* Without bsub -e, errors go with the output. Without -o, both go by mail. */
    if (bytes_has(event, ", Error File "))
        find_file(&naming, file_name(event, ", Error File <", ", Error File (overwrite) <"), ".err",
                  &paths.err);
    else
        buffer_add(&paths.err, buffer_bytes(&paths.out));
    return paths;
}

void lsf_paths_release(LsfPaths *paths)
{
    buffer_release(&paths->work_dir);
    buffer_release(&paths->out);
    buffer_release(&paths->err);
}
