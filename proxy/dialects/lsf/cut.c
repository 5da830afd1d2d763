/* The bulk command of a view, and the cutting of its output. */
#include "proxy/dialects/lsf/lsf.h"

#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/lsf/footer.h"
#include "proxy/dialects/lsf/format.h"
#include "proxy/dialects/lsf/ids.h"
#include "proxy/dialects/lsf/messages.h"
#include "proxy/dialects/lsf/scan.h"

#include <inttypes.h>

/* Without -w, bhist keeps this much of the end of a long name. */
enum { NAME_TAIL = 7 };

typedef struct {
    LsfScan scan;
    const Invocation *invocation;
    const Call *call;
    Cutting *cutting;
    /* Numbers whose first row has a name like a task's, and those that a second such row proves arrays. */
    JobKeys maybe_arrays;
    JobKeys arrays;
    /* bhist's plain jobs, and a hash of each one's name. */
    JobKeys named;
    JobKeys name_hashes;
    bool unread;
} Cutter;

/* Older IBM versions have no `jobindex`, and get the second variant. */
static LsfKeys keys_of(const LsfRequest *request, unsigned variant)
{
    if (!request->fields)
        return KEYS_NONE;
    return request->ibm && variant == 0 ? KEYS_WITH_INDEX : KEYS_WITH_NAME;
}

static void add_key_fields(const LsfRequest *request, LsfKeys keys, Buffer *fields)
{
    if (!request->json) {
        buffer_add_text(fields, keys == KEYS_WITH_INDEX ? LSF_KEYS_WITH_INDEX : LSF_KEYS_WITH_NAME);
        return;
    }
    LsfFormat format = lsf_format(bytes_of(request->fields));
    const KeyField needed[] = {FIELD_ID, FIELD_STATE, keys == KEYS_WITH_INDEX ? FIELD_INDEX : FIELD_NAME};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!format.has[needed[i]])
            buffer_printf(fields, "%s ", LSF_KEY_FIELD_NAMES[needed[i]]);
}

size_t lsf_bulk_command(const Invocation *invocation, const Call *call, unsigned variant, const JobKey *keys,
                        size_t key_count, Command *command)
{
    LsfRequest request = lsf_request(invocation, NULL);
    Buffer fields = {0};
    if (request.fields) {
        add_key_fields(&request, keys_of(&request, variant), &fields);
        buffer_add(&fields, bytes_trim(bytes_of(request.fields)));
    }
    lsf_add_layout_options(&request, fields.data, &command->args);
    buffer_release(&fields);
    if (call->scope == SCOPE_USER) {
        words_add(&command->args, "-a");
        words_add(&command->args, "-u");
        words_add(&command->args, invocation->user);
        /* Asked for names, mbatchd goes through each array as it does for the array's id. */
        if (lsf_lists_in_submit_order(call, variant))
            add_all_words(&command->args, (const char *const[]){"-J", "*", NULL});
        return key_count;
    }
    size_t taken = lsf_add_numbers(&command->args, keys, key_count);
    /* This view is for calls with several ids, and bjobs prints a lone one differently. */
    if (request.program == PROGRAM_BJOBS && taken == 1)
        words_adopt(&command->args,
                    formatted("%" PRIu64, LSF_MAX_NUMBER - (job_number(keys[0]) == LSF_MAX_NUMBER)));
    return taken;
}

static JobKey name_hash(Bytes name)
{
    return (JobKey)(bytes_hash(bytes_after(name, name.size > NAME_TAIL ? name.size - NAME_TAIL : 0), 0) >> 1);
}

/* False if the record repeats a number and yet is no task of it. */
static bool note_identity(Cutter *cutter, const LsfRecord *record)
{
    JobKey key = job_family(record->job);
    bool repeated = cutter->cutting->has(cutter->cutting, key);
    if (!job_is_task(record->job)) {
        if (cutter->scan.request->program == PROGRAM_BHIST) {
            keys_add(&cutter->named, key);
            keys_add(&cutter->name_hashes, name_hash(record->name));
        }
        return !repeated;
    }
    JobKeys *numbers = repeated ? &cutter->arrays : &cutter->maybe_arrays;
    if (record->from_name && (!numbers->count || numbers->items[numbers->count - 1] != key))
        keys_add(numbers, key);
    return true;
}

static bool depends_on_position(const Cutter *cutter, const LsfRecord *record)
{
    const LsfRequest *request = cutter->scan.request;
    if (request->ibm || request->layout != LAYOUT_LONG || cutter->call->scope != SCOPE_IDS)
        return false;
    return request->program == PROGRAM_BJOBS || lsf_wraps_by_position(record->bytes);
}

static void cut_record(LsfScan *scan, const LsfRecord *record)
{
    Cutter *cutter = (Cutter *)scan;
    cutter->unread |= record->job == JOB_NONE;
    if (record->job == JOB_NONE)
        return;
    Piece piece = {.key = job_family(record->job), .job = record->job, .bytes = record->bytes};
    if (record->forged || !note_identity(cutter, record)) {
        cutter->cutting->suspect(cutter->cutting, piece.key);
        return;
    }
    bool history = scan->request->program == PROGRAM_BHIST;
    piece.ended = lsf_record_ended(record);
    piece.mine = cutter->call->scope == SCOPE_USER ||
                 (record->long_record && bytes_is(record->long_record->user, cutter->invocation->user));
    piece.lifetime = history && !piece.ended ? KEEP_NEVER : KEEP_USUAL;
    if (depends_on_position(cutter, record))
        piece.tag = bytes_of(record->after_rule ? LSF_TAG_LATER : LSF_TAG_FIRST);
    cutter->cutting->piece(cutter->cutting, &piece);
}

/* A job that bhist complains of needs its own stderr. False if a complaint fits no job. */
static bool suspect_odd_names(const Cutter *cutter, Bytes errors)
{
    for (Bytes line; bytes_take_line(&errors, &line);) {
        LsfMessage message = lsf_message_in_errors(line);
        if (message.says != SAYS_ODD_NAME)
            continue;
        JobKey hash = name_hash(message.odd_name);
        bool found = false;
        for (size_t i = 0; i < cutter->named.count; i++) {
            if (cutter->name_hashes.items[i] == hash) {
                cutter->cutting->suspect(cutter->cutting, cutter->named.items[i]);
                found = true;
            }
        }
        if (!found)
            return false;
    }
    return true;
}

static void write_footer(Cutter *cutter)
{
    JobKeys unclear = {0};
    keys_sort(&cutter->arrays);
    for (size_t i = 0; i < cutter->maybe_arrays.count; i++)
        if (!keys_has(&cutter->arrays, cutter->maybe_arrays.items[i]))
            keys_add(&unclear, cutter->maybe_arrays.items[i]);
    keys_sort(&unclear);
    LsfFooter footer = {
        .any_jobs = cutter->scan.record_count > 0,
        .has_consistent_exit_code = cutter->scan.request->ibm &&
                                    lsf_setting_is_on(cutter->invocation, "LSB_BJOBS_CONSISTENT_EXIT_CODE"),
        .text = buffer_bytes(&cutter->scan.footer),
    };
    lsf_write_footer(&footer, &unclear, &cutter->cutting->footer);
    keys_release(&unclear);
}

/* A table is cut only if its rows start with the id and show the name, which alone tells tasks apart. */
static bool header_fits(const LsfScan *scan)
{
    if (scan->request->layout != LAYOUT_TABLE || !scan->record_count)
        return true;
    LsfFormat format = lsf_format(bytes_trim(buffer_bytes(&scan->header)));
    return format.column[FIELD_ID] == 1 && format.has[FIELD_NAME];
}

static Verdict finish_cut(Cutter *cutter, Verdict verdict)
{
    Bytes errors = reader_finish(cutter->scan.reader).errors;
    if (verdict == VERDICT_DOUBTFUL && cutter->scan.keys == KEYS_WITH_INDEX &&
        (bytes_has(errors, "jobindex") || bytes_has(errors, "JOBINDEX")))
        return VERDICT_NEXT_VARIANT;
    if (verdict != VERDICT_DATA)
        return verdict;
    if (cutter->unread || !header_fits(&cutter->scan) || !suspect_odd_names(cutter, errors))
        return VERDICT_DOUBTFUL;
    buffer_add(&cutter->cutting->header, buffer_bytes(&cutter->scan.header));
    cutter->cutting->record_count = cutter->scan.record_count;
    write_footer(cutter);
    return VERDICT_DATA;
}

Verdict lsf_cut(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                Cutting *cutting)
{
    LsfRequest request = lsf_request(invocation, NULL);
    request.no_header = false;
    Cutter cutter = {
        .scan = {.request = &request,
                 .keys = keys_of(&request, variant),
                 .reader = reader,
                 .record = cut_record},
        .invocation = invocation,
        .call = call,
        .cutting = cutting,
    };
    Verdict verdict = finish_cut(&cutter, lsf_scan(&cutter.scan));
    if (verdict == VERDICT_DOUBTFUL && lsf_lists_in_submit_order(call, variant) &&
        reader_finish(reader).status != 0)
        verdict = VERDICT_NEXT_VARIANT;
    keys_release(&cutter.maybe_arrays);
    keys_release(&cutter.arrays);
    keys_release(&cutter.named);
    keys_release(&cutter.name_hashes);
    lsf_scan_release(&cutter.scan);
    return verdict;
}
