# The page in Chromium on real schedulers, through a forwarder. As root; TEST_SCREENSHOTS names a folder for pictures.
PAGE_SCHEDULERS := sge slurm
PAGE_PROGRAMS := $(PAGE_SCHEDULERS:%=$(BUILD)/tests/page-%)
PAGE_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard tests/system/*.c) \
    $(addprefix tests/rest/,browser.c forwarder.c visitor.c))

.PHONY: test-page test-page-service $(PAGE_SCHEDULERS:%=test-page-%)

$(PAGE_PROGRAMS): $(BUILD)/tests/page-%: $(BUILD)/objects/tests/system/drivers/%.o $(PAGE_OBJECTS) \
    $(addprefix $(BUILD)/objects/tests/,page/pipeline_test.o system/scheduler/main.o system/scheduler/lab.o) \
    $(BUILD)/tests/libsupport.a $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS)

test-page:
	@tests/install-packages build test gridengine slurm browser
	+@$(MAKE) --no-print-directory --keep-going test-page-service $(PAGE_SCHEDULERS:%=test-page-%)

$(PAGE_SCHEDULERS:%=test-page-%): test-page-%: $(BUILD)/tests/page-% $(BUILD)/tests/counter $(BUILD)/tests/relay all
	$< --filter 'page/*'

$(BUILD)/tests/page-service: $(addprefix $(BUILD)/objects/tests/,page/service_test.o service/cluster.o service/checks.o) \
    $(PAGE_OBJECTS) $(BUILD)/tests/libsupport.a $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS)

test-page-service: $(BUILD)/tests/page-service $(BUILD)/tests/standin all
	$<
