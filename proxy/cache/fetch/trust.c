#include "proxy/cache/fetch/trust.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define REJECTED_FOR HOUR

/* Where a word is a job's id or holds some, only the letters of its option count. */
static uint64_t options_hash(const Request *request)
{
    uint64_t hash = request->call.options;
    for (size_t i = 0; i < request->wire.arg_count; i++) {
        const char *letter = request->wire.args[i];
        if (isdigit((unsigned char)*letter))
            continue;
        for (; *letter; letter++)
            if (isalpha((unsigned char)*letter))
                hash = number_hash((unsigned char)*letter, hash);
    }
    return hash;
}

static uint64_t spellings_of(const Call *call)
{
    uint64_t signs = 0;
    for (size_t i = 0; i < call->operand_count; i++) {
        Bytes typed = call->operands[i].typed;
        for (size_t j = 0; j < typed.size; j++)
            if (ispunct((unsigned char)typed.data[j]))
                signs |= UINT64_C(1) << (unsigned char)typed.data[j] % 64;
    }
    return signs;
}

static uint64_t findings_hash(const Call *call, const Selection *selection)
{
    struct {
        bool several, found, absent, first_found, live, ended, in_pieces;
    } traits = {.several = call->operand_count > 1};
    size_t found = 0;
    for (size_t i = 0; i < selection->count; i++) {
        const Selected *selected = &selection->pieces[i];
        bool continues = i > 0 && selected->operand == selected[-1].operand;
        found += !continues;
        traits.in_pieces |= continues;
        traits.first_found |= selected->operand == 0;
        *(selected->piece.ended ? &traits.ended : &traits.live) = true;
    }
    traits.found = found > 0;
    traits.absent = found < call->operand_count;
    return bytes_hash((Bytes){(const char *)&traits, sizeof traits}, selection->variant);
}

static uint64_t answer_hash(const Answer *answer)
{
    bool has_both = answer->out.size && answer->err.size;
    const int traits[] = {answer->status, answer->out.size > 0, answer->err.size > 0,
                          has_both && answer->streams != STREAMS_APART};
    return bytes_hash((Bytes){(const char *)traits, sizeof traits}, 0);
}

/* What follows the number, such as a server's name, is part of a message and not a mark in it. */
static uint64_t lone_miss_of(const Call *call, uint64_t kind)
{
    Bytes rest = call->operands[0].typed;
    uint64_t number = 0;
    bytes_take_number(&rest, &number);
    return bytes_hash(rest, kind) | 1;
}

static bool is_worded(const Trust *trust, const Case *met)
{
    return met->lone_miss && met->lone_miss == trust->worded_kind;
}

Assembly trust_assemble(const Trust *trust, const Request *request, Slice *slice, Answer *answer, Case *met)
{
    const Call *call = &request->call;
    Selection *selection = &slice->selection;
    uint64_t kind = number_hash(spellings_of(call), options_hash(request)) + findings_hash(call, selection);
    *met = (Case){.padding = padding_of(selection), .number = job_number(call->operands[0].job)};
    if (call->operand_count == 1 && !selection->count)
        met->lone_miss = lone_miss_of(call, kind);
    Assembly assembly = request->dialect->assemble(&request->invocation, call, selection, answer);
    met->id = number_hash(kind, answer_hash(answer));
    if (is_worded(trust, met)) {
        answer_release(answer);
        wording_say(&trust->wording, met->number, answer);
    }
    return assembly;
}

static bool has_case(const Trust *trust, uint64_t id)
{
    for (size_t i = 0; i < TRUSTED_CASES && i < trust->case_count; i++)
        if (trust->cases[i] == id)
            return true;
    return false;
}

bool trust_covers(const Trust *trust, const Case *met)
{
    if (is_worded(trust, met))
        return !trust->worded_number || trust->worded_number == met->number;
    return has_case(trust, met->id) && padding_is_proven(&met->padding, &trust->padding);
}

void trust_accept(Trust *trust, const Case *met)
{
    if (is_worded(trust, met)) {
        trust->worded_number = trust->worded_number == met->number ? met->number : 0;
        return;
    }
    if (!has_case(trust, met->id))
        trust->cases[trust->case_count++ % TRUSTED_CASES] = met->id;
    padding_prove(&met->padding, &trust->padding);
}

/* Words on both streams would have an order too, which a wording does not hold. */
bool trust_learn(Trust *trust, const Case *met, const Whole *real)
{
    Wording wording;
    if (!met->lone_miss || !met->number || is_worded(trust, met) || (real->out.size && real->err.size) ||
        !wording_learn(real, met->number, &wording))
        return false;
    trust->wording = wording;
    trust->worded_kind = met->lone_miss;
    trust->worded_number = met->number;
    return true;
}

void trust_reject(Trust *trust, const char *reason)
{
    *trust = (Trust){.rejected_time = time(NULL)};
    snprintf(trust->reason, sizeof trust->reason, "%s", reason);
}

bool trust_is_rejected(const Trust *trust)
{
    int64_t age = trust->rejected_time ? time(NULL) - trust->rejected_time : -1;
    return age >= 0 && age < REJECTED_FOR / SECOND;
}

bool trust_load(Trust *trust, Store *store, uint64_t view)
{
    Buffer memo = {0};
    bool exists = store_memo(store, MEMO_TRUST, view, 0, &memo) && memo.size == sizeof *trust;
    if (exists)
        memcpy(trust, memo.data, sizeof *trust);
    buffer_release(&memo);
    return exists;
}

void trust_store(const Trust *trust, Store *store, uint64_t view)
{
    store_set_memo(store, MEMO_TRUST, view, (Bytes){(const char *)trust, sizeof *trust});
}
