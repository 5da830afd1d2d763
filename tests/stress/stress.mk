# `make stress` takes about five minutes; `make stress-short` is what CI runs.
.PHONY: stress stress-full stress-short

$(TEST_BUILD)/stress: $(call objects_of,$(wildcard tests/stress/*.c tests/system/*.c) \
    tests/model/world.c tests/model/scheduler.c) $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS) -Wl,--wrap=time

$(TEST_BUILD)/stepped-clock.so: tests/stress/preload/stepped_clock.c
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(WARNINGS) -O2 -shared -fPIC -o $@ $<

stress:
	@tests/install-packages build test
	+@$(MAKE) --no-print-directory stress-full

stress-short: SIZES := STRESS_SECONDS=3 STRESS_KILLS=50 STRESS_ROUNDS=12
stress-short: CHOICE := --filter '!(gigabytes)/*'
stress-full stress-short: $(TEST_BUILD)/stress $(TEST_BUILD)/stepped-clock.so standin all
	$(SIZES) $< --jobs 4 $(or $(CRITERION),$(CHOICE))
