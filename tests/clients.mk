# Real workflow tools on real schedulers, as root; docs/workflow-tools.md has the figures.
CLIENT_SCHEDULERS := sge slurm
CLIENTS ?= snakemake toil nipype
CLIENT_PROGRAMS := $(CLIENT_SCHEDULERS:%=$(BUILD)/tests/clients-%)
CLIENT_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,tests/clients/workflow_test.c \
    tests/system/scheduler/main.c tests/system/scheduler/lab.c $(wildcard tests/system/*.c))
CLIENT_TOOLS := $(BUILD)/tests/counter $(BUILD)/tests/relay

.PHONY: test-clients $(CLIENT_SCHEDULERS:%=test-clients-%) $(CLIENT_SCHEDULERS:%=test-clients-%-short)

$(CLIENT_PROGRAMS): $(BUILD)/tests/clients-%: $(BUILD)/objects/tests/system/drivers/%.o $(CLIENT_OBJECTS) \
    $(BUILD)/tests/libsupport.a $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS)

test-clients:
	@tests/install-packages build test gridengine slurm clients
	+@$(MAKE) --no-print-directory --keep-going $(CLIENT_SCHEDULERS:%=test-clients-%)

# Each tool gets a fresh lab.
$(CLIENT_SCHEDULERS:%=test-clients-%): test-clients-%: $(BUILD)/tests/clients-% $(CLIENT_TOOLS) all
	@status=0; for client in $(CLIENTS); do \
	    $< --filter "scheduler/workflow_$$client" || status=1; done; exit $$status

$(CLIENT_SCHEDULERS:%=test-clients-%-short): test-clients-%-short:
	+@TEST_JOBS=4 TEST_JOB_SECONDS=2 $(MAKE) --no-print-directory test-clients-$* CLIENTS=$(SHORT_CLIENT_$*)

# Not Toil: it gives up if Grid Engine takes 2 s to write a job's record, as on a busy machine it may.
SHORT_CLIENT_sge := snakemake
SHORT_CLIENT_slurm := nipype
