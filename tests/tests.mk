# Tests and linters; docs/testing.md describes them. ONLY="sge pbs" keeps the files whose path holds a word.
ONLY ?=
only = $(if $(ONLY),$(foreach file,$(1),$(if $(strip $(foreach word,$(ONLY),$(findstring $(word),$(file)))),$(file))),$(1))
jobs = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(1))
objects_of = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))

TEST_SOURCES := $(sort $(shell find tests -name '*.c'))
TEST_BUILD := $(BUILD)/tests
SUPPORT := $(TEST_BUILD)/libsupport.a
CRITERION_LIBS = $(shell $(PKG_CONFIG) --libs criterion)
LINK_TEST = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) -Wl,--as-needed $(LIBRARY_LIBS)
# For Criterion, such as CRITERION="--filter 'sge_cut/*' --verbose".
CRITERION ?=

SANITIZED_BUILD := $(BUILD)/sanitized
SANITIZED_CFLAGS := -O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
# Static, as gcc's shared UBSan ignores log_path beside ASan, and a proxy has no stderr.
SANITIZED_MAKE = tests/support/sanitized $(MAKE) --no-print-directory BUILD=$(SANITIZED_BUILD) CC=gcc \
    CFLAGS='$(SANITIZED_CFLAGS)' LDFLAGS='-static-libasan -static-libubsan'

SHORT_FORMS := TEST_JOBS=$(or $(TEST_JOBS),100) TEST_SUBMITS=$(or $(TEST_SUBMITS),40) TEST_CALLS=$(or $(TEST_CALLS),400) \
    TEST_REQUESTS=$(or $(TEST_REQUESTS),10000)

.PHONY: test test-more test-programs test-suites test-unit test-unit-plain test-unit-sanitized test-sanitizers \
    sanitized-library relink

# Make is started again, as it looks for the libraries before any rule runs. Slurm's lab is for root alone.
test:
	@tests/install-packages build test redis gridengine $(if $(filter 0,$(shell id -u)),slurm)
	@echo "Building qshield and its tests, plain and with sanitizers..."
	+@$(MAKE) --no-print-directory --silent $(call jobs,$(shell nproc)) test-programs
	+@$(SHORT_FORMS) $(MAKE) --no-print-directory --keep-going --output-sync=target $(call jobs,3) test-suites

test-suites: test-system test-sanitizers test-unit test-product test-product-sanitized test-site

# What CI runs beside `make test`.
test-more: $(CLIENT_SCHEDULERS:%=test-clients-%-short) stress-short test-deploy test-threads-short test-service

# Criterion's macros take long to optimise, and the time of these files is spent elsewhere.
$(BUILD)/objects/tests/%_test.o: override CFLAGS += -O0

$(SUPPORT): $(call objects_of,$(wildcard tests/support/*.c))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) qcs $@ $^

# Linked each time, as ONLY may have changed.
$(TEST_BUILD)/unit: $(call objects_of,$(call only,$(wildcard tests/unit/*.c tests/model/*.c))) $(SUPPORT) $(LIBRARY) relink
	@$(LINK_TEST) $(CRITERION_LIBS)

test-unit: test-unit-plain test-unit-sanitized

test-unit-plain: $(TEST_BUILD)/unit
	$< $(CRITERION)

# Apart, so that two parallel makes never build it at once.
sanitized-library:
	+@$(SANITIZED_MAKE) $(SANITIZED_BUILD)/libqshield.a

# The planner's tests count commands over many thousands of calls, which would show the sanitizers nothing new.
test-unit-sanitized: sanitized-library
	+@TEST_HISTORIES=$(or $(TEST_HISTORIES),3) $(SANITIZED_MAKE) test-unit-plain \
	    CRITERION="--filter '!(planner)/*' $(CRITERION)"

$(TEST_BUILD)/faulty: $(call objects_of,tests/system/tools/faulty.c)
	@$(LINK_TEST)

# As with a proxy, nobody sees this program's stderr or exit status.
test-sanitizers:
	+@$(SANITIZED_MAKE) $(SANITIZED_BUILD)/tests/faulty
	@for fault in overflow overrun leak; do \
	    tests/support/sanitized sh -c "$(SANITIZED_BUILD)/tests/faulty $$fault 2>/dev/null; true" 2>&1 | \
	    grep -q 'in main .*faulty.c' || { echo "the sanitizers missed a deliberate $$fault"; exit 1; }; done

include $(wildcard tests/*/*.mk)

# Built beforehand, so that suites that run side by side never build the same file at once.
test-programs: all sanitized-tree $(SYSTEM_TOOLS) $(CLIENT_PROGRAMS) $(call objects_of,$(TEST_SOURCES)) \
    $(addprefix $(TEST_BUILD)/,product stress stepped-clock.so site service $(DRIVERS:%=system-%))
	+@$(SANITIZED_MAKE) $(SANITIZED_BUILD)/tests/unit

-include $(TEST_SOURCES:%.c=$(BUILD)/objects/%.d)
