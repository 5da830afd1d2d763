# `make lint`, or `make lint ONLY=dialects/sge`. A file that passed is not checked again until it changes.
LINT := $(BUILD)/lint
LINTED_C := $(sort $(shell find common proxy shims store tests deploy -name '*.[ch]' 2>/dev/null))
LINTED_SHELL = $(sort $(shell grep -rlE '^(.!.*[/ ](ba)?sh|. shellcheck shell=.*)$$' .ci deploy tests \
    --exclude-dir=recordings --exclude='*.[ch]' --exclude='*.md' 2>/dev/null))
LINTED_PYTHON = $(shell find tests -name '*.py')

.PHONY: lint format
.SECONDARY: $(call objects_of,$(TEST_SOURCES))

lint: lint-layers $(patsubst %,$(LINT)/%.ok,$(call only,$(LINTED_C)))
	@for script in $(call only,$(LINTED_SHELL)); do echo "lint $$script"; shellcheck -x "$$script" || exit; done
	@$(if $(call only,$(LINTED_PYTHON)),pyflakes3 $(call only,$(LINTED_PYTHON)))

format:
	clang-format -i $(call only,$(LINTED_C))

$(LINT)/%.h.ok: %.h .clang-format
	@mkdir -p $(@D)
	@clang-format --dry-run -Werror $<
	@touch $@

# Objects bring the generated files with them, and are rebuilt when a header changes.
$(LINT)/%.c.ok: %.c $(BUILD)/objects/%.o .clang-format .clang-tidy
	@mkdir -p $(@D)
	@echo "lint $<"
	@clang-format --dry-run -Werror $<
	@clang-tidy --quiet $< -- $(BASE_CFLAGS) $(WARNINGS) $(CPPFLAGS) -fno-caret-diagnostics
	@$(if $(filter tests/%,$<),,gcc $(BASE_CFLAGS) $(WARNINGS) $(CPPFLAGS) -Werror -fanalyzer -c -o /dev/null $<)
	@touch $@

# A folder includes only itself and those on earlier lines, and no two modules (NAME.c with NAME.h) include each
# other, however indirectly.
LAYERS := common store,shims,proxy/settings,proxy/dialects proxy/usage proxy/cache/model proxy/cache/run \
    proxy/cache/state proxy/cache/fetch proxy/cache proxy/http/core proxy/http/routes proxy/http proxy \
    proxy/site proxy/cli proxy/main

.PHONY: lint-layers
lint-layers:
	@tests/support/check-layers $(LAYERS)
