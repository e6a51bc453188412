# SPDX-License-Identifier: GPL-2.0-or-later
#
# make -C tools [BUILD=/absolute/dir] [WERROR=1] [all | lib | pmcctl | generator | examples | bench]

BUILD ?= $(abspath ../build)
OBJ := $(BUILD)/obj/tools
SONAME := libpmc.so.1
EVENT_DATA ?= $(BUILD)/events.dat

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# GCC 10 reports missing fields even in designated initialisers, if one ends in a compound literal.
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wundef \
	    -Wno-missing-field-initializers $(if $(WERROR),-Werror)
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -I../uapi -Ilib $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

# Before glibc 2.34, libc itself lacks these.
LIBC_PARTS := -pthread -ldl

objects = $(patsubst %.c,$(OBJ)/%.o,$(wildcard $(1)))
LIB_OBJECTS := $(call objects,lib/*.c lib/*/*.c)
PMCCTL_OBJECTS := $(call objects,pmcctl/*.c pmcctl/*/*.c)
PMCCTL_PACKAGES := json-c smartcols
BENCH_PACKAGES := json-c papi smartcols

# An example is one file, or a folder of them.
EXAMPLES := $(sort $(basename $(notdir $(wildcard examples/*.c))) \
	    $(notdir $(patsubst %/,%,$(dir $(wildcard examples/*/*.c)))))
ifneq ($(shell $(PKG_CONFIG) --exists lua5.4 && echo found),found)
EXAMPLES := $(filter-out lua-host,$(EXAMPLES))
endif
ifeq ($(shell $(PKG_CONFIG) --exists benchmark && echo found),found)
EXAMPLES += google-benchmark
endif

.PHONY: all lib pmcctl generator examples bench
all: lib pmcctl examples
lib: $(if $(LIB_OBJECTS),$(BUILD)/libpmc.a $(BUILD)/libpmc.so)
pmcctl: $(if $(PMCCTL_OBJECTS),$(BUILD)/pmcctl)
generator: $(BUILD)/event-data/generate
examples: $(addprefix $(BUILD)/examples/,$(EXAMPLES))
bench: $(BUILD)/bench/bench $(BUILD)/bench/empty pmcctl

$(OBJ)/lib/%.o: PART_CFLAGS = -fPIC -fvisibility=hidden -fno-semantic-interposition
$(OBJ)/pmcctl/%.o: PART_CFLAGS = -iquote pmcctl $(shell $(PKG_CONFIG) --cflags $(PMCCTL_PACKAGES))
$(OBJ)/lib/events/location.o: COMPILE += -DEVENT_DATA='"$(EVENT_DATA)"'
$(OBJ)/event-data/%.o: PART_CFLAGS = $(shell $(PKG_CONFIG) --cflags json-c)
$(OBJ)/bench/%.o: PART_CFLAGS = -Wno-unused-parameter $(shell $(PKG_CONFIG) --cflags $(BENCH_PACKAGES))
$(OBJ)/examples/lua-host.o: PART_CFLAGS = $(shell $(PKG_CONFIG) --cflags lua5.4)
$(BUILD)/examples/lua-host: PART_LIBS = $(shell $(PKG_CONFIG) --libs lua5.4)

$(OBJ)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(PART_CFLAGS) -c -o $@ $<

$(BUILD)/libpmc.a: $(LIB_OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

# Its thread destructors and fork handlers must outlive a dlclose().
$(BUILD)/$(SONAME): $(LIB_OBJECTS) lib/libpmc.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(LIB_OBJECTS) $(LIBC_PARTS) \
		-Wl,-soname,$(SONAME),--version-script,lib/libpmc.map,-z,defs,-z,now,-z,nodelete

$(BUILD)/libpmc.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/pmcctl: $(PMCCTL_OBJECTS) $(BUILD)/libpmc.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBC_PARTS) \
		$(shell $(PKG_CONFIG) --libs $(PMCCTL_PACKAGES)) -liberty -lm

$(BUILD)/event-data/generate: $(call objects,event-data/*.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs json-c)

$(BUILD)/bench/bench: $(call objects,bench/*.c) $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBC_PARTS) \
		$(shell $(PKG_CONFIG) --libs $(BENCH_PACKAGES)) -lm

$(OBJ)/examples/google-benchmark.o: examples/google-benchmark.cc $(wildcard lib/libpmc*.h*)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -I../uapi -Ilib -Wall -Wextra $(if $(WERROR),-Werror) $(CPPFLAGS) \
		$(CXXFLAGS) $(shell $(PKG_CONFIG) --cflags benchmark) -c -o $@ $<

$(BUILD)/examples/google-benchmark: $(OBJ)/examples/google-benchmark.o $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -o $@ $^ $(LIBC_PARTS) $(shell $(PKG_CONFIG) --libs benchmark)

$(BUILD)/bench/empty: bench/empty/main.c
	@mkdir -p $(@D)
	$(CC) -static -nostdlib -o $@ $<

.SECONDARY:
.SECONDEXPANSION:
$(BUILD)/examples/%: $$(call objects,examples/$$*.c examples/$$*/*.c) $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBC_PARTS) $(PART_LIBS)

-include $(patsubst %.o,%.d,$(call objects,*/*.c */*/*.c))
