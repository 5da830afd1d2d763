#include "common/list.h"

void list_append(List *list, ListLink *link)
{
    list_leave(link);
    *link = (ListLink){.previous = list->last, .list = list};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
    list->count++;
}

void list_leave(ListLink *link)
{
    List *list = link->list;
    if (!list)
        return;
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    list->count--;
    *link = (ListLink){0};
}
