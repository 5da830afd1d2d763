# The second make sees the libraries that the first step may have installed.
.PHONY: demo

demo:
	@tests/install-packages build
	@tests/install-packages gridengine || true # The demo then says that it uses the stand-in.
	@echo "Building qshield..."
	+@$(MAKE) --no-print-directory -s $(call jobs,$(shell nproc)) all $(addprefix $(BUILD)/tests/,demo counter standin)
	@tests/demo/run $(BUILD)

$(BUILD)/tests/demo: $(BUILD)/objects/tests/demo/demo.o $(BUILD)/tests/libsupport.a $(LIBRARY)
	@$(LINK_TEST)
