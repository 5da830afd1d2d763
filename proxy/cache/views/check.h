/* The self-check: runs a caller's own command, and compares the slice with it. */
#ifndef QSHIELD_VIEWS_CHECK_H
#define QSHIELD_VIEWS_CHECK_H

#include "proxy/cache/views/view.h"

/* Starts it on the view's subject. The caller then finds the real answer stored whole. */
void check_start(View *view, const Caller *caller);

#endif
