/* What the whole-product tests on the stand-in share. */
#ifndef QSHIELD_TESTS_PRODUCT_H
#define QSHIELD_TESTS_PRODUCT_H

#include "common/marks.h"
#include "tests/support/expect.h"
#include "tests/support/pattern.h"
#include "tests/system/standin_session.h"

#include <string.h>

/* For a suite's `.init`; its `.fini` is session_end. Jobs 1 to 5 are held, and named g1 to g5. */
void on_grid_engine(void);
void on_pbs(void);

/* The shim gives exactly what the real command does, with the streams apart and as `2>&1`. */
void expect_real_answer(const char *const *argv);
/* Polls jobs 1 to 5 until a whole sweep costs no real command. */
void warm_up(Pattern poll);
/* Both streams, as text. */
const char *all_output(const char *const *argv);

/* Puts another dialect's shims first on PATH, for commands that a test makes up. */
void add_shims_of(const char *dialect);
/* Moves the session to a copy of the product, for a test to alter, and returns its folder. */
const char *use_copy_of_tree(void);
/* Gives the test a /tmp and a /dev/shm of its own, and then Grid Engine. Only root can; others skip it. */
void on_grid_engine_in_own_tmp(void);
/* How many marks of this kind the journal holds. */
size_t marks_of_kind(MarkKind kind);

#endif
