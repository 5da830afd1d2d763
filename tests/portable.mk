# The ways to install that need no root, each tried as a user would. They download from conda-forge.
.PHONY: test-portable test-from-clone test-conda test-installs

test-installs:
	@tests/install-packages build slurm clients
	+@$(MAKE) --no-print-directory test-portable test-from-clone test-conda

test-portable: portable
	tests/portable/check archive $(PACKAGES)/$(PORTABLE_NAME).tar.gz $(PORTABLE_TOOLCHAIN)

test-from-clone:
	$(FRESH) tests/portable/check clone

# With this machine's inih, so that it needs no host but conda-forge's.
test-conda:
	rm -rf $(PACKAGES)/conda && mkdir -p $(PORTABLE)/inih
	cp $(INIH_HEADER) $(INIH_LIBRARY) $(PORTABLE)/inih && cp $(INIH_LICENCE) $(PORTABLE)/inih/LICENSE.txt
	+LOCAL_INIH=$(PORTABLE)/inih $(MAKE) --no-print-directory conda
	CONDA=$(CONDA) tests/portable/check conda $(PACKAGES)/conda
