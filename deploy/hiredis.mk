# shared_budget needs hiredis. It is used if it is there; HIREDIS=yes insists, HIREDIS=no leaves it out.
ifndef HIREDIS
HIREDIS := $(shell $(PKG_CONFIG) --exists hiredis 2>/dev/null && echo yes || echo no)
endif

ifeq ($(HIREDIS),yes)
LIBRARY_CFLAGS += -DHAVE_HIREDIS $(shell $(PKG_CONFIG) --cflags hiredis)
LIBRARY_LIBS += $(or $(shell $(PKG_CONFIG) --libs hiredis),-lhiredis)
endif

# Installing hiredis after a first build must not leave the object without it.
$(BUILD)/objects/proxy/cache/run/redis.o: $(BUILD)/generated/hiredis-$(HIREDIS)

$(BUILD)/generated/hiredis-%:
	@mkdir -p $(@D) && rm -f $(@D)/hiredis-* && touch $@
