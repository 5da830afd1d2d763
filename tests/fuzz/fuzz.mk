# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS. Corpus, logs and findings stay in build/fuzz.
FUZZERS := arguments outputs wire
FUZZ_SECONDS ?= 600
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_BYTES_arguments := 512
FUZZ_BYTES_outputs := 16384
FUZZ_BYTES_wire := 1024
FUZZ_SHARED := $(BUILD)/objects/tests/fuzz/sample.o $(SUPPORT) $(LIBRARY)
DIALECT_TESTS := $(wildcard $(COMMAND_LISTS:proxy/dialects/%/commands.def=tests/unit/%_*.c))
SEED_TAPS := classified_release judge_output cut_output collect_job_list collect_watch collect_outcomes collect_details \
    collect_counts

.PHONY: fuzz fuzzers fuzz-seeds $(FUZZERS:%=fuzz-%)

fuzz:
	@tests/install-packages build fuzz
	+@$(MAKE) --no-print-directory $(FUZZERS:%=fuzz-%)

fuzzers:
	+@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZERS:%=$(FUZZ_BUILD)/fuzz-%)

$(FUZZERS:%=$(BUILD)/fuzz-%): $(BUILD)/fuzz-%: $(BUILD)/objects/tests/fuzz/%.o $(FUZZ_SHARED)
	@$(LINK_TEST) -fsanitize=fuzzer

$(TEST_BUILD)/seeds: $(call objects_of,tests/fuzz/seeds.c $(DIALECT_TESTS)) $(FUZZ_SHARED)
	@$(LINK_TEST) $(CRITERION_LIBS) $(SEED_TAPS:%=-Wl,--wrap=%)

fuzz-seeds: $(TEST_BUILD)/seeds
	@mkdir -p $(FUZZERS:%=$(FUZZ_BUILD)/corpus/%)
	FUZZ_CORPUS=$(abspath $(FUZZ_BUILD)/corpus) $<

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers fuzz-seeds
	$(FUZZ_BUILD)/$@ $(FUZZ_BUILD)/corpus/$* -max_total_time=$(FUZZ_SECONDS) -max_len=$(FUZZ_BYTES_$*) -timeout=60 \
	    -artifact_prefix=$(FUZZ_BUILD)/$*- 2>$(FUZZ_BUILD)/$*.log || { tail -n 60 $(FUZZ_BUILD)/$*.log; false; }
	@tail -n 2 $(FUZZ_BUILD)/$*.log
