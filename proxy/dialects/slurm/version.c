#include "proxy/dialects/slurm/version.h"

#include "proxy/dialects/slurm/verdict.h"

#define PRODUCT "Slurm "

/* Only Slurm has a squeue. One that refuses --version, and not for want of a cluster, is a site's wrapper. */
static bool is_refusal(Bytes out, Bytes err, int status)
{
    enum { CANNOT_RUN = 126 };
    return status > 0 && status < CANNOT_RUN && (out.size || err.size) && !bytes_has(err, "fatal:") &&
           !slurm_tells_of_outage(err);
}

/* "slurm 23.11.4", or with a distribution's name for the package, "slurm-wlm 22.05.8". */
bool slurm_recognise(Bytes out, Bytes err, int status, Buffer *version)
{
    if (is_refusal(out, err, status)) {
        buffer_set(version, bytes_of(PRODUCT "behind a wrapper"));
        return true;
    }
    for (Bytes line; status == 0 && bytes_take_line(&out, &line);) {
        Bytes name;
        Bytes number;
        if (!bytes_take_word(&line, &name) || !bytes_starts(name, "slurm") ||
            !bytes_take_word(&line, &number))
            continue;
        Bytes rest = number;
        uint64_t major;
        if (bytes_take_number(&rest, &major) && bytes_starts(rest, ".")) {
            buffer_resize(version, 0);
            buffer_printf(version, PRODUCT "%.*s", BYTES_ARG(number));
            return true;
        }
    }
    return false;
}

bool slurm_has(const Invocation *invocation, SlurmFeature feature)
{
    enum { PARTS = 3, PART_BASE = 100 };
    Bytes rest = bytes_of(invocation->version);
    bytes_take_prefix(&rest, PRODUCT);
    uint64_t release = 0;
    for (int i = 0; i < PARTS; i++) {
        uint64_t part = 0;
        bytes_take_number(&rest, &part);
        bytes_take_prefix(&rest, ".");
        release = release * PART_BASE + part;
    }
    return release >= (uint64_t)feature;
}
