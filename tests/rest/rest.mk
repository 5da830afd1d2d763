# REST, the page, and `qshield jobs`, `wait` and `dashboard`, on the stand-in.
.PHONY: test-rest test-rest-sanitized

$(TEST_BUILD)/rest: $(call objects_of,$(wildcard tests/rest/*.c tests/system/*.c)) $(SUPPORT) $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS)

test-rest: $(TEST_BUILD)/rest $(TEST_BUILD)/standin all
	$< --jobs 4 $(CRITERION)

# The browser would show the sanitizers nothing new.
test-rest-sanitized: $(TEST_BUILD)/rest $(TEST_BUILD)/standin sanitized-tree
	$(ON_SANITIZED_TREE) $< --jobs 4 --filter '!(page)/*' $(CRITERION)

test-programs: $(TEST_BUILD)/rest
test-suites: test-rest test-rest-sanitized
