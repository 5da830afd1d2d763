# `make install` and `make uninstall`, with PREFIX and DESTDIR. Nothing outside PREFIX is touched.
INSTALL ?= install

# A shell leaves the tilde of PREFIX=~/.local alone unless it is bash.
INSTALL_PREFIX = $(if $(filter ~%,$(PREFIX)),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))
ROOT = $(DESTDIR)$(INSTALL_PREFIX)

# Each is SOURCE:DESTINATION.
INSTALLED_PROGRAMS = $(SHIM):libexec/qshield/shim $(PROGRAM):bin/qshield
INSTALLED_DATA = $(foreach file,$(wildcard README.md docs/*.md docs/*.png),$(file):share/doc/qshield/$(file))

.PHONY: install uninstall

# Files are renamed into place, so that a call during an upgrade finds the old one or the new one.
install: all
	@put() { mkdir -p "$${3%/*}" && $(INSTALL) -m "$$1" "$$2" "$$3.new" && mv -f "$$3.new" "$$3"; }; \
	umask 022; \
	for pair in $(INSTALLED_PROGRAMS); do put 755 "$${pair%:*}" "$(ROOT)/$${pair##*:}" || exit; done; \
	for pair in $(INSTALLED_DATA); do put 644 "$${pair%:*}" "$(ROOT)/$${pair##*:}" || exit; done; \
	for link in $$(cd $(SHIM_LINKS) && find . -type l); do \
	    link="$(ROOT)/libexec/qshield/shims/$$link"; \
	    mkdir -p "$${link%/*}" && ln -sfn ../../shim "$$link" || exit; \
	done
	@echo "Installed $(ROOT)/bin/qshield"

uninstall:
	@for pair in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do rm -f "$(ROOT)/$${pair##*:}" || exit; done
	rm -rf "$(ROOT)/libexec/qshield" "$(ROOT)/share/qshield" "$(ROOT)/share/doc/qshield"
