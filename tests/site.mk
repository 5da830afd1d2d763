# The site's limits and reports (tests/site), and what deploy/ ships (tests/deploy). All but test-deploy need root.
.PHONY: test-site test-site-gridengine test-deploy test-first-week test-packages

$(BUILD)/tests/site: $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard tests/site/*.c)) \
    $(BUILD)/tests/libsupport.a $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS)

SITE_TOOLS = $(BUILD)/tests/standin $(BUILD)/tests/counter all
IN_GRID_ENGINE = export GRIDENGINE_LAB=/var/tmp/qshield-site-lab-$$$$ && tests/labs/gridengine-lab up && \
    trap 'tests/labs/gridengine-lab down' EXIT && tests/labs/gridengine-lab run root env -C $(CURDIR)

test-site: $(BUILD)/tests/site $(SITE_TOOLS)
	$< --jobs 4 $(CRITERION)

test-site-gridengine: $(BUILD)/tests/site $(SITE_TOOLS)
	$(IN_GRID_ENGINE) SITE_REAL_SCHEDULER=1 SITE_SECONDS=$(or $(SITE_SECONDS),20) $< --jobs 1 $(CRITERION)

test-deploy: $(SITE_TOOLS)
	+BUILD=$(BUILD) tests/deploy/installed-tree

test-first-week: all
	tests/install-packages slurm
	export SLURM_LAB_DIR=/var/tmp/qshield-week-lab-$$$$ && trap 'tests/labs/slurm-lab down' EXIT && \
	    tests/labs/slurm-lab up && tests/labs/slurm-lab run root env -C $(CURDIR) BUILD=$(BUILD) tests/deploy/first-week

test-packages: $(SITE_TOOLS)
	tests/install-packages packaging gridengine
	$(IN_GRID_ENGINE) BUILD=$(BUILD) tests/deploy/packages
