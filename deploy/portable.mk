# `make portable` and `make conda` leave their files in $(BUILD)/packages. Both download from conda-forge.
CONDA ?= micromamba
MACHINE := $(shell uname -m)
CONDA_PLATFORM := linux-$(MACHINE:x86_64=64)
CONDA_CREATE = $(CONDA) create --quiet --yes --override-channels --channel conda-forge --prefix

PORTABLE := $(abspath $(BUILD))/portable
PORTABLE_NAME = qshield-$(VERSION)-linux-$(MACHINE)
PORTABLE_TOOLCHAIN ?= $(PORTABLE)/toolchain
CONDA_BUILDER ?= $(PORTABLE)/rattler-build
# conda-forge has no inih, so the archive takes this machine's static one. It calls nothing new in libc.
INIH_HEADER ?= /usr/include/ini.h
INIH_LIBRARY ?= $(shell $(CC) -print-file-name=libinih.a)
INIH_LICENCE ?= /usr/share/doc/libinih-dev/copyright

PORTABLE_MAKE = $(FRESH) $(MAKE) --no-print-directory $(filter -j% -s,$(MFLAGS)) BUILD=$(BUILD)/portable/build HIREDIS=yes \
    CC=$(PORTABLE_TOOLCHAIN)/bin/$(MACHINE)-conda-linux-gnu-gcc CFLAGS='-O2 -fstack-protector-strong' \
    LDFLAGS='-s -Wl,-z,relro,-z,now' \
    LIBRARY_CFLAGS='-DHAVE_HIREDIS -I$(PORTABLE)/include -isystem $(PORTABLE_TOOLCHAIN)/include -isystem $(PORTABLE_TOOLCHAIN)/include/hiredis' \
    LIBRARY_LIBS='-L$(PORTABLE_TOOLCHAIN)/lib -lsqlite3 -lmicrohttpd -ljansson -lhiredis $(INIH_LIBRARY) -pthread -lm'

.PHONY: portable portable-toolchain conda

portable-toolchain:
	@[ -x $(PORTABLE_TOOLCHAIN)/bin/patchelf ] || $(CONDA_CREATE) $(PORTABLE_TOOLCHAIN) gcc_$(CONDA_PLATFORM) \
	    sysroot_$(CONDA_PLATFORM)=2.28 patchelf libsqlite libmicrohttpd jansson libhiredis

# It runs from anywhere. The prefix shows only in the profile scripts and the man pages.
portable: PORTABLE_TREE = $(PORTABLE)/opt/$(PORTABLE_NAME)
portable: portable-toolchain
	rm -rf $(PORTABLE)/opt && mkdir -p $(PORTABLE)/include $(PACKAGES) && cp -p $(INIH_HEADER) $(PORTABLE)/include
	+$(PORTABLE_MAKE) install DESTDIR=$(PORTABLE) PREFIX=/opt/$(PORTABLE_NAME)
	deploy/portable/bundle-libraries $(PORTABLE_TOOLCHAIN) $(PORTABLE_TREE)
	install -D -m 644 $(INIH_LICENCE) $(PORTABLE_TREE)/share/licenses/inih/copyright
	install -D -m 644 LICENSE $(PORTABLE_TREE)/share/licenses/qshield/LICENSE
	tar -C $(PORTABLE)/opt -czf $(PACKAGES)/$(PORTABLE_NAME).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
	    --mode=u+w,go=rX --mtime=@$(RELEASE_TIME) $(PORTABLE_NAME)

conda:
	@[ -x $(CONDA_BUILDER)/bin/rattler-build ] || $(CONDA_CREATE) $(CONDA_BUILDER) rattler-build
	$(FRESH) PATH="$(CONDA_BUILDER)/bin:$$PATH" QSHIELD_VERSION=$(VERSION) rattler-build build \
	    --recipe deploy/conda/recipe.yaml --channel conda-forge --output-dir $(PACKAGES)/conda
