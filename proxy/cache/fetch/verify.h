/* The self-check: runs a caller's own command, and compares the slice with it. */
#ifndef QSHIELD_CACHE_VERIFY_H
#define QSHIELD_CACHE_VERIFY_H

#include "proxy/cache/fetch/view.h"

/* On the view's entry. The caller then finds the real answer stored whole. */
void verify_start(Cluster *cluster, View *view, const Requester *requester);

#endif
