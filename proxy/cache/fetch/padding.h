/*
 * A program that fits its columns to the rows pads a job differently in a bulk command than alone. So blanks
 * that such a program would have left out count only once a real call has shown them too.
 */
#ifndef QSHIELD_CACHE_PADDING_H
#define QSHIELD_CACHE_PADDING_H

#include "proxy/dialects/dialect.h"

enum { PADDING_WORDS = 4 };

typedef struct {
    uint64_t slack[PADDING_WORDS]; /* a bit for each column that every line could do without */
    uint64_t header;               /* stands for the header's layout; 0 if it has no padding */
} Padding;

Padding padding_of(const Selection *selection);
bool padding_is_proven(const Padding *padding, const Padding *proven);
void padding_prove(const Padding *padding, Padding *proven);

#endif
