# `make dist`, `make deb` and `make rpm` leave their files in $(BUILD)/packages. None needs root.
PACKAGES := $(abspath $(BUILD))/packages
DIST_NAME := qshield-$(VERSION)
DIST := $(PACKAGES)/$(DIST_NAME).tar.gz
DIST_FILES = $(wildcard Makefile README.md LICENSE .ci .clang-format .clang-tidy common deploy docs proxy shims store tests)
RELEASE_TIME = $(or $(SOURCE_DATE_EPOCH),$(shell git log -1 --format=%ct 2>/dev/null || stat -c %Y Makefile))
# The packages' own builds must not inherit BUILD, PREFIX or CFLAGS from this make.
FRESH = env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS -u BUILD -u PREFIX -u DESTDIR -u CFLAGS -u LDFLAGS

.PHONY: dist deb rpm

# The spec is at the top, with its version, so that `rpmbuild -tb` takes the archive as it is.
dist:
	rm -rf $(PACKAGES)/$(DIST_NAME) && mkdir -p $(PACKAGES)/$(DIST_NAME)
	cp -R $(DIST_FILES) $(PACKAGES)/$(DIST_NAME)
	sed 's/@VERSION@/$(VERSION)/' deploy/qshield.spec.in >$(PACKAGES)/$(DIST_NAME)/qshield.spec
	tar -C $(PACKAGES) -czf $(DIST) --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
	    --mtime=@$(RELEASE_TIME) $(DIST_NAME)
	rm -rf $(PACKAGES)/$(DIST_NAME)

deb: DEB_SOURCE = $(PACKAGES)/deb/$(DIST_NAME)
deb: dist
	rm -rf $(PACKAGES)/deb && mkdir $(PACKAGES)/deb && tar -C $(PACKAGES)/deb -xzf $(DIST)
	cp -R deploy/debian $(DEB_SOURCE)/debian
	sed -i -e 's/@VERSION@/$(VERSION)/' -e "s/@DATE@/$$(date -R -u -d @$(RELEASE_TIME))/" \
	    $(DEB_SOURCE)/debian/changelog
	cd $(DEB_SOURCE) && $(FRESH) dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	mv $(PACKAGES)/deb/*.deb $(PACKAGES) && rm -rf $(PACKAGES)/deb

# Where dpkg installed the libraries, rpm's database knows none of them.
rpm: dist
	rm -rf $(PACKAGES)/rpm
	$(FRESH) rpmbuild -tb --define '_topdir $(PACKAGES)/rpm' $(if $(wildcard /etc/debian_version),--nodeps) \
	    $(RPMBUILD_FLAGS) $(DIST)
	mv $(PACKAGES)/rpm/RPMS/*/*.rpm $(PACKAGES) && rm -rf $(PACKAGES)/rpm
