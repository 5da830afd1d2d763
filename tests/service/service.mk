# The site service. All of these need root. docs/site-service.md says what each runs.
SERVICE_TOOLS = $(TEST_BUILD)/service $(TEST_BUILD)/standin all

.PHONY: test-service test-service-faults test-service-slurm test-service-labs bench-service fuzz-service

$(TEST_BUILD)/service: $(call objects_of,$(wildcard tests/service/*.c)) $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS)

$(TEST_BUILD)/bench-service: $(call objects_of,$(wildcard tests/service/bench/*.c) tests/service/cluster.c) \
    $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST)

test-service: $(SERVICE_TOOLS)
	$< --jobs 6 --filter '@(socket|proxies|rest)/*' $(CRITERION)

test-service-faults: $(SERVICE_TOOLS)
	$< --jobs 3 --filter '@(faults|hosts)/*' $(CRITERION)

test-service-slurm: $(SERVICE_TOOLS)
	$< --jobs 1 --filter 'slurm/*' $(CRITERION)

test-service-labs: $(SERVICE_TOOLS)
	$< --jobs 1 --filter 'labs/*' $(CRITERION)

bench-service: $(TEST_BUILD)/bench-service $(TEST_BUILD)/standin all
	@$< $(MEASURES)

# In the build of `make fuzz`. Each seed is a command as a proxy would send it.
SERVICE_SEEDS := 'squeue --me -o %i -t all -S i -r' 'squeue -l -u ann' 'sinfo -N -p main -O nodes' 'qstat -u ann -w' \
    'qstat -g c' 'qhost -q' 'bjobs -a -u all' 'bhosts -w' 'pbsnodes -l'

$(BUILD)/fuzz-service: $(call objects_of,tests/service/fuzz/requests.c tests/fuzz/sample.c) $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST) -fsanitize=fuzzer

fuzz-service:
	+@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_BUILD)/fuzz-service
	@mkdir -p $(FUZZ_BUILD)/corpus/service; for call in $(SERVICE_SEEDS); do \
	    { echo 1 2 3 4 1; printf '%s\0' any $$call; } >"$(FUZZ_BUILD)/corpus/service/$$call"; done
	$(FUZZ_BUILD)/$@ $(FUZZ_BUILD)/corpus/service -max_total_time=$(FUZZ_SECONDS) -max_len=2100 \
	    -artifact_prefix=$(FUZZ_BUILD)/service- 2>$(FUZZ_BUILD)/service.log || { tail -n 60 $(FUZZ_BUILD)/service.log; false; }
	@tail -n 2 $(FUZZ_BUILD)/service.log
