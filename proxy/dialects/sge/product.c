/* Which Grid Engine this is, where its files are, and how it fails. */
#include "proxy/dialects/sge/sge.h"

#include "common/memory.h"

static const struct {
    const char *prefix;
    SgeProduct product;
} PRODUCTS[] = {
    {"SGE 8", SGE_SON},    {"SGE ", SGE_CLASSIC},           {"GE ", SGE_CLASSIC},
    {"OGE ", SGE_CLASSIC}, {"OGS/GE ", SGE_CLASSIC},        {"UGE ", SGE_UNIVA},
    {"AGE ", SGE_UNIVA},   {"OCS ", SGE_CLUSTER_SCHEDULER}, {"GCS ", SGE_CLUSTER_SCHEDULER},
};

static bool product_named(Bytes line, SgeProduct *product)
{
    for (size_t i = 0; i < COUNT_OF(PRODUCTS); i++) {
        if (bytes_starts(line, PRODUCTS[i].prefix)) {
            *product = PRODUCTS[i].product;
            return true;
        }
    }
    return false;
}

static bool find_version(Bytes usage, Buffer *version)
{
    if (!bytes_has(usage, "usage: qstat"))
        return false;
    SgeProduct product;
    for (Bytes line; bytes_take_line(&usage, &line);) {
        if (product_named(line, &product)) {
            buffer_set(version, bytes_trim(line));
            return true;
        }
    }
    return false;
}

bool sge_recognise(Bytes out, Bytes err, int status, Buffer *version)
{
    return status >= 0 && (find_version(err, version) || find_version(out, version));
}

SgeProduct sge_product(const Invocation *invocation)
{
    SgeProduct product = SGE_CLASSIC;
    if (invocation->version)
        product_named(bytes_of(invocation->version), &product);
    return product;
}

bool sge_retains_jobs(const Invocation *invocation)
{
    Bytes rest = bytes_after(bytes_of(invocation->version), sizeof "OCS " - 1);
    uint64_t major = 0;
    uint64_t minor = 0;
    return sge_product(invocation) == SGE_CLUSTER_SCHEDULER && bytes_take_number(&rest, &major) &&
           bytes_take_prefix(&rest, ".") && bytes_take_number(&rest, &minor) &&
           (major > 9 || (major == 9 && minor >= 2));
}

static const char *variable_or(const Invocation *invocation, const char *name, const char *fallback)
{
    const char *value = environment_get(invocation->environment, name);
    return value && *value ? value : fallback;
}

void sge_add_common_path(const Invocation *invocation, const char *name, Words *paths)
{
    /* Only Debian's wrappers run without SGE_ROOT, and this is their default. */
    const char *root = variable_or(invocation, "SGE_ROOT", "/var/lib/gridengine");
    words_adopt(paths,
                formatted("%s/%s/common/%s", root, variable_or(invocation, "SGE_CELL", "default"), name));
}

static const char *const OUTAGE_PHRASES[] = {
    "commlib error",        "unable to send message", "unable to contact qmaster",
    "failed receiving gdi", "can't unpack gdi",       "unable to read qmaster name",
    "cannot reach qmaster", "can't connect to",       NULL,
};

Verdict sge_verdict(Ending ending)
{
    if (ending.status < 0 || has_any(ending.errors, OUTAGE_PHRASES))
        return VERDICT_FAILED;
    /* Cluster Scheduler's gdi_request_limits count by the second. */
    if (bytes_has(ending.errors, "request limit \"") && bytes_has(ending.errors, "\" exceeded"))
        return VERDICT_PASSING;
    return ending.status == 0 && !ending.errors.size ? VERDICT_DATA : VERDICT_DOUBTFUL;
}

Verdict sge_verdict_despite_notices(Ending ending)
{
    Verdict verdict = sge_verdict(ending);
    bool only_notices = ending.status == 0 && !bytes_has(ending.errors, "error");
    return verdict == VERDICT_DOUBTFUL && only_notices ? VERDICT_DATA : verdict;
}
