/* A queue whose members carry their own links, so that any of them can leave it at once. */
#ifndef QSHIELD_COMMON_LIST_H
#define QSHIELD_COMMON_LIST_H

#include <stddef.h>

#define OWNER_OF(pointer, Type, member) ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

typedef struct List List;

typedef struct ListLink {
    struct ListLink *previous;
    struct ListLink *next;
    List *list; /* NULL while it is in none */
} ListLink;

/* {0} is valid. It must not move while it has members. */
struct List {
    ListLink *first;
    ListLink *last;
    size_t count;
};

/* Takes the link out of any list that it was in. */
void list_append(List *list, ListLink *link);
void list_leave(ListLink *link);

#endif
