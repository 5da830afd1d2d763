# `make install` and `make uninstall`, with PREFIX and DESTDIR. Nothing outside PREFIX is touched.
INSTALL ?= install

# A shell leaves the tilde of PREFIX=~/.local alone unless it is bash.
INSTALL_PREFIX = $(if $(filter ~%,$(PREFIX)),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))
INSTALL_ROOT = $(DESTDIR)$(INSTALL_PREFIX)

# Each is SOURCE:DESTINATION. A source that ends in .in gets @PREFIX@ and @VERSION@ filled in.
# bin/qshield goes first, as a new shim replaces an old proxy with whatever it finds there.
INSTALLED_PROGRAMS = $(PROGRAM):bin/qshield $(SHIM):libexec/qshield/shim deploy/forward:libexec/qshield/forward \
    deploy/qshield-in-place:sbin/qshield-in-place
INSTALLED_DATA = \
    deploy/site.conf:share/qshield/site.conf \
    deploy/redis.acl:share/qshield/redis.acl \
    deploy/redis-service.acl:share/qshield/redis-service.acl \
    deploy/monitoring/prometheus-service.yml:share/qshield/prometheus-service.yml \
    deploy/qshield-site.service.in:lib/systemd/system/qshield-site.service \
    deploy/qshield.sysusers:lib/sysusers.d/qshield.conf \
    deploy/cron.in:share/qshield/cron \
    deploy/profile.sh.in:share/qshield/profile.sh \
    deploy/profile.csh.in:share/qshield/profile.csh \
    deploy/modulefile:share/qshield/modulefiles/qshield \
    deploy/monitoring/alerts.yml:share/qshield/alerts.yml \
    deploy/monitoring/grafana.json:share/qshield/grafana.json \
    deploy/completion.bash:share/bash-completion/completions/qshield \
    deploy/man/qshield.1.in:share/man/man1/qshield.1 \
    deploy/man/qshield.conf.5.in:share/man/man5/qshield.conf.5 \
    deploy/man/qshield-in-place.8.in:share/man/man8/qshield-in-place.8 \
    $(foreach file,$(wildcard README.md docs/*.md docs/*.png docs/*.svg),$(file):share/doc/qshield/$(file))

# put MODE SOURCE:DESTINATION renames into place, so a call during an upgrade finds the old file or the new.
PUT = put() { \
    from=$${2%:*} to="$(INSTALL_ROOT)/$${2\#\#*:}"; \
    mkdir -p "$${to%/*}" && $(INSTALL) -m "$$1" "$$from" "$$to.new" || return; \
    case $$from in *.in) \
        sed -e 's|@PREFIX@|$(subst &,\&,$(INSTALL_PREFIX))|g' -e 's|@VERSION@|$(VERSION)|g' "$$from" >"$$to.new";; \
    esac && mv -f "$$to.new" "$$to"; }

.PHONY: install uninstall

install: all
	@umask 022; $(PUT); \
	for pair in $(INSTALLED_PROGRAMS); do put 755 "$$pair" || exit; done; \
	for pair in $(INSTALLED_DATA); do put 644 "$$pair" || exit; done; \
	for link in $$(cd $(SHIM_LINKS) && find . -type l); do \
	    link="$(INSTALL_ROOT)/libexec/qshield/shims/$$link"; \
	    mkdir -p "$${link%/*}" && ln -sfn ../../shim "$$link" || exit; \
	done
	@echo "Installed $(INSTALL_ROOT)/bin/qshield"

# Running shells remember the shims' paths, so those stay and lead to the real commands, unless FORWARD=no.
FORWARD ?= $(if $(DESTDIR),no,yes)
FORWARDED = $(if $(filter no,$(FORWARD)),,$(SHIM):libexec/qshield/shim)

# Shims that stand in place of the scheduler's commands go back first.
uninstall:
	@[ ! -e "$(INSTALL_ROOT)/libexec/qshield/in-place.list" ] || "$(INSTALL_ROOT)/sbin/qshield-in-place" off
	@$(PUT); [ -z "$(FORWARDED)" ] || [ ! -e "$(INSTALL_ROOT)/libexec/qshield/shim" ] || \
	    put 755 deploy/forward:libexec/qshield/shim
	@for pair in $(filter-out $(FORWARDED),$(INSTALLED_PROGRAMS) $(INSTALLED_DATA)); do \
	    rm -f "$(INSTALL_ROOT)/$${pair##*:}" || exit; done
	@for folder in $(if $(FORWARDED),,libexec) share share/doc; do rm -rf "$(INSTALL_ROOT)/$$folder/qshield" || exit; done
	@echo "Removed qshield from $(INSTALL_ROOT)"
	@[ ! -e "$(INSTALL_ROOT)/libexec/qshield" ] || echo "$(INSTALL_ROOT)/libexec/qshield stays for running" \
	    "scripts, and only leads to the real commands. Delete it when they have ended."
