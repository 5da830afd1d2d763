# Whole-product tests. The tools and test programs are always the plain build's; TEST_TREE picks the product.
DRIVERS := $(basename $(notdir $(wildcard tests/system/drivers/*.c)))
STANDIN := $(TEST_BUILD)/standin
SYSTEM_TOOLS := $(STANDIN) $(TEST_BUILD)/counter $(TEST_BUILD)/relay
SYSTEM_OBJECTS := $(call objects_of,$(wildcard tests/system/*.c))
ON_SANITIZED_TREE := TEST_TREE=$(abspath $(SANITIZED_BUILD)) tests/support/sanitized

.PHONY: standin sanitized-tree test-system test-product test-product-sanitized threads-tree \
    test-threads test-threads-short

standin: $(STANDIN)

$(STANDIN): $(call objects_of,$(wildcard tests/standin/*.c)) $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST)

$(TEST_BUILD)/counter $(TEST_BUILD)/relay: $(TEST_BUILD)/%: $(BUILD)/objects/tests/system/tools/%.o \
    $(BUILD)/objects/tests/system/relay.o $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST)

$(DRIVERS:%=$(TEST_BUILD)/system-%): $(TEST_BUILD)/system-%: $(BUILD)/objects/tests/system/drivers/%.o \
    $(call objects_of,$(wildcard tests/system/scheduler/*.c)) $(SYSTEM_OBJECTS) $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS)

sanitized-tree: sanitized-library
	+@$(SANITIZED_MAKE) all

SANITIZED_DRIVERS ?= $(DRIVERS)
test-system: $(DRIVERS:%=test-system-%) $(SANITIZED_DRIVERS:%=test-system-%-sanitized)

$(DRIVERS:%=test-system-%): test-system-%: $(TEST_BUILD)/system-% $(SYSTEM_TOOLS) all
	$< $(CRITERION)

$(DRIVERS:%=test-system-%-sanitized): test-system-%-sanitized: $(TEST_BUILD)/system-% $(SYSTEM_TOOLS) sanitized-tree
	TEST_JOBS=20 TEST_SUBMITS=10 TEST_CALLS=150 TEST_REQUESTS=400 $(ON_SANITIZED_TREE) $< $(CRITERION)

$(TEST_BUILD)/product: $(call objects_of,$(wildcard tests/system/product/*.c)) $(SYSTEM_OBJECTS) $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS)

# These tests mostly wait, so more run at once than there are cores.
test-product: $(TEST_BUILD)/product $(STANDIN) all
	$< --jobs 4 $(CRITERION)

test-product-sanitized: $(TEST_BUILD)/product $(STANDIN) sanitized-tree
	$(ON_SANITIZED_TREE) $< --jobs 4 $(CRITERION)

threads-tree:
	+@$(MAKE) --no-print-directory BUILD=$(BUILD)/threads CFLAGS='-O1 -g1 -fsanitize=thread' all

test-threads: THREADED := !(page*)/*
test-threads-short: THREADED := @(proxy|resources|events)/*
test-threads test-threads-short: $(addprefix $(TEST_BUILD)/,product rest) $(STANDIN) threads-tree
	for suite in product rest; do TEST_TREE=$(abspath $(BUILD)/threads) \
	    tests/support/sanitized $(TEST_BUILD)/$$suite --jobs 4 --filter '$(THREADED)' $(CRITERION) || exit; done
