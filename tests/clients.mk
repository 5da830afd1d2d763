# Real workflow tools on real schedulers, as root; docs/workflow-tools.md has the figures.
# `make test-clients-slurm-toil` runs one. Each gets a fresh lab, so -j runs them side by side.
CLIENT_SCHEDULERS := sge slurm
CLIENTS_sge := snakemake toil nipype parsl
CLIENTS_slurm := $(CLIENTS_sge) submitit nextflow_calls slurm_plugin_calls
# Parsl and submitit come from conda-forge, into a folder that the lab's users can read.
CLIENT_CONDA ?= /var/tmp/qshield-clients

CLIENT_PROGRAMS := $(CLIENT_SCHEDULERS:%=$(BUILD)/tests/clients-%)
CLIENT_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,tests/clients/workflow_test.c tests/bench/server.c \
    tests/system/scheduler/main.c tests/system/scheduler/lab.c $(wildcard tests/system/*.c))
CLIENT_TOOLS := $(BUILD)/tests/counter $(BUILD)/tests/relay
client_targets = $(addprefix test-clients-$(1)-,$(filter $(or $(CLIENTS),%),$(CLIENTS_$(1))))
CLIENT_TARGETS := $(foreach scheduler,$(CLIENT_SCHEDULERS),$(call client_targets,$(scheduler)))

.PHONY: test-clients $(CLIENT_SCHEDULERS:%=test-clients-%) $(CLIENT_SCHEDULERS:%=test-clients-%-short) \
    $(CLIENT_TARGETS) client-conda

$(CLIENT_PROGRAMS): $(BUILD)/tests/clients-%: $(BUILD)/objects/tests/system/drivers/%.o $(CLIENT_OBJECTS) \
    $(BUILD)/tests/libsupport.a $(LIBRARY)
	@$(LINK_TEST) $(CRITERION_LIBS)

test-clients:
	@tests/install-packages build test gridengine slurm clients
	+@$(MAKE) --no-print-directory --keep-going $(CLIENT_TARGETS)

test-clients-sge: $(call client_targets,sge)
test-clients-slurm: $(call client_targets,slurm)

$(CLIENT_TARGETS): test-clients-%: $(CLIENT_PROGRAMS) $(CLIENT_TOOLS) all
	@TEST_CONDA=$(CLIENT_CONDA) $(BUILD)/tests/clients-$(firstword $(subst -, ,$*)) \
	    --filter scheduler/workflow_$(lastword $(subst -, ,$*))

$(filter %-parsl %-submitit,$(CLIENT_TARGETS)): client-conda

# Without micromamba, those two tests are skipped.
client-conda:
	@if [ ! -e $(CLIENT_CONDA) ] && command -v micromamba >/dev/null; then \
	    micromamba create --yes --quiet --prefix $(CLIENT_CONDA) --override-channels --channel conda-forge \
	    parsl submitit; fi

$(CLIENT_SCHEDULERS:%=test-clients-%-short): test-clients-%-short:
	+@TEST_JOBS=6 TEST_JOB_SECONDS=12 $(MAKE) --no-print-directory test-clients-$*-$(SHORT_CLIENT_$*)

# Not Toil: it gives up if Grid Engine takes 2 s to write a job's record, as on a busy machine it may.
SHORT_CLIENT_sge := snakemake
SHORT_CLIENT_slurm := nipype
