/* The task that refreshes a view, as the event loop deals with it. bulk.h has its work. */
#ifndef QSHIELD_CACHE_REFRESH_H
#define QSHIELD_CACHE_REFRESH_H

#include "proxy/cache/fetch/view.h"

/* On the view's entry. It takes the view's wishes when it begins, and sweeps if `sweep_after` asks for that.
 */
void refresh_start(Cluster *cluster, View *view, const Requester *requester, Choice choice);

#endif
