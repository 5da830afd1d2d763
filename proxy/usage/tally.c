#include "proxy/usage/tally.h"

#include <ctype.h>
#include <string.h>

CleanName clean_name(const char *name)
{
    CleanName clean = {0};
    for (size_t i = 0; name && i + 1 < sizeof clean.text && name[i]; i++)
        clean.text[i] = (char)(isalnum((unsigned char)name[i]) || strchr("+-._:", name[i]) ? name[i] : '?');
    return clean;
}

uint64_t capped_sum(uint64_t a, uint64_t b)
{
    const uint64_t most = UINT64_C(1) << 53;
    return a >= most || b >= most - a ? most : a + b;
}

size_t tally_add(TallySlot *slots, size_t count, const CleanName *name, uint64_t weight)
{
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(slots[i].name.text, name->text) == 0) {
            chosen = i;
            break;
        }
        if (slots[i].weight < slots[chosen].weight)
            chosen = i;
    }
    slots[chosen].name = *name;
    slots[chosen].weight = capped_sum(slots[chosen].weight, weight);
    return chosen;
}

const char *tally_top(const TallySlot *slots, size_t count)
{
    size_t top = 0;
    for (size_t i = 1; i < count; i++)
        if (slots[i].weight > slots[top].weight)
            top = i;
    return slots[top].name.text;
}
