# The cases of scheduler/outcomes_test.c that wait for a time limit, a purge or a restart: minutes each.
$(DRIVERS:%=test-outcomes-%): test-outcomes-%: $(TEST_BUILD)/system-% $(SYSTEM_TOOLS) all
	TEST_SLOW_JOBS=1 SLURM_LAB_MIN_JOB_AGE=20 $< --filter 'scheduler/outcomes_*' $(CRITERION)
