/*
 * Slurm's job ids. Each array task that has been split off and each component of a heterogeneous job has a
 * "raw" number of its own, besides the id that it is shown by. Commands take either.
 */
#ifndef QSHIELD_DIALECTS_SLURM_IDS_H
#define QSHIELD_DIALECTS_SLURM_IDS_H

#include "proxy/dialects/dialect.h"

typedef enum {
    ID_PLAIN,     /* 12 */
    ID_TASK,      /* 12_3 */
    ID_FOLDED,    /* 12_[4-9]: tasks that share one record */
    ID_COMPONENT, /* 12+1 */
} IdForm;

typedef struct {
    IdForm form;
    uint64_t number;
    uint64_t index; /* of a task or component */
} SlurmId;

/* Only canonical spellings. Of a folded id it takes no more than the opening bracket. */
bool slurm_take_id(Bytes *rest, SlurmId *id);
/* A folded id gives the array's key, and a component the number that it has outside a federation. */
JobKey slurm_id_key(SlurmId id);
JobKey slurm_parse_id(Bytes text);

/* From best to worst. */
typedef enum { IDS_SLICEABLE, IDS_OF_PARTS, IDS_UNREADABLE } IdList;

/* Adds an operand for each id of a list with commas. Steps, components and ranges are IDS_OF_PARTS. */
IdList slurm_add_operands(Call *call, const char *list);

/* Whether a value of -M or SLURM_CLUSTERS names one cluster, within which numbers tell jobs apart. */
bool slurm_is_one_cluster(const char *list);

/* Emits a record under both numbers that select it. `record` needs no key, job or alias. */
void slurm_emit(Cutting *cutting, SlurmId id, uint64_t raw, const Piece *record);
/* Puts the pieces into bulk order, each record once. */
void slurm_order_records(const Call *call, Selection *selection);

#endif
