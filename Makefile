# `make` builds into build/, in the layout that `make install` copies. It installs nothing.
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

VERSION := $(shell sed -n 's/.*QSHIELD_VERSION "\(.*\)"/\1/p' common/version.h)
LIBRARIES := sqlite3 libmicrohttpd jansson inih
LIBRARY_CFLAGS := $(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null)
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -pthread -lm

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
BASE_CFLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -I$(BUILD)/generated $(LIBRARY_CFLAGS)
COMPILE = $(CC) $(BASE_CFLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

# A static shim starts sooner and ignores LD_LIBRARY_PATH. It is dynamic where libc.a is missing.
SHIM_LDFLAGS ?= $(shell echo 'int main(void){return 0;}' | \
    $(CC) $(CFLAGS) $(LDFLAGS) -static -x c -o /dev/null - 2>/dev/null && echo -static)

SOURCES := $(sort $(shell find common proxy shims store -name '*.c'))
MAIN_SOURCES := proxy/main.c shims/main.c
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(filter-out $(MAIN_SOURCES),$(SOURCES)))
COMMAND_LISTS := $(sort $(wildcard proxy/dialects/*/commands.def))
COMMAND_ROWS := STATUS|SUBMIT|INTERACTIVE|CHANGE|CHANGE_ALL|MIXED|QUERY|QUERY_OR_CHANGE

LIBRARY := $(BUILD)/libqshield.a
PROGRAM := $(BUILD)/bin/qshield
SHIM := $(BUILD)/libexec/qshield/shim
SHIM_LINKS := $(BUILD)/libexec/qshield/shims

.PHONY: all clean
.DELETE_ON_ERROR:

all: $(PROGRAM) $(SHIM) $(SHIM_LINKS)

$(BUILD)/generated/all-commands.def: $(COMMAND_LISTS)
	@mkdir -p $(@D)
	cat $^ /dev/null >$@

$(BUILD)/objects/common/commands.o: $(BUILD)/generated/all-commands.def

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(LIBRARY): $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(PROGRAM): $(BUILD)/objects/proxy/main.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

$(SHIM): $(BUILD)/objects/shims/main.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHIM_LDFLAGS) -o $@ $^

# One folder of links for each dialect, so that PATH gets only the schedulers that a machine has.
$(SHIM_LINKS): $(BUILD)/generated/all-commands.def
	rm -rf $@ && mkdir -p $@
	sed -n -E 's/^($(COMMAND_ROWS))\((\w+), (\w+).*/\2 \3/p' $< | while read -r dialect name; do \
	    mkdir -p $@/$$dialect && ln -s ../../shim $@/$$dialect/$$name || exit; done

clean:
	rm -rf $(BUILD)

-include $(SOURCES:%.c=$(BUILD)/objects/%.d)
include $(wildcard proxy/*/*.mk deploy/*.mk tests/*.mk)
