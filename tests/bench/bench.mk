# `make bench`, or `make bench MEASURES="chain grid" SCHEDULERS=slurm`. docs/performance.md describes the measures.
# BENCH_SHORT=1 picks their short forms, and BENCH_TOGETHER=1 runs them all at once.
MEASURES ?=
SCHEDULERS ?=
BENCH_PROGRAMS := $(addprefix $(TEST_BUILD)/,bench empty-dynamic empty-static standin counter meter)

.PHONY: bench bench-programs

# The second make sees the libraries that the first step may have installed.
bench:
	@tests/install-packages build gridengine $(if $(filter 0,$(shell id -u)),slurm)
	+@$(MAKE) --no-print-directory --silent bench-programs
	@$(TEST_BUILD)/bench $(MEASURES) $(SCHEDULERS)

bench-programs: all $(BENCH_PROGRAMS)

$(TEST_BUILD)/bench: $(call objects_of,$(wildcard tests/bench/*.c tests/system/*.c)) $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST)

$(TEST_BUILD)/meter: $(call objects_of,tests/bench/meter/meter.c tests/bench/server.c) $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST)

$(TEST_BUILD)/empty-static: LINKING := -static
$(TEST_BUILD)/empty-dynamic $(TEST_BUILD)/empty-static: $(BUILD)/objects/tests/bench/baseline/empty.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(LINKING) -o $@ $<
