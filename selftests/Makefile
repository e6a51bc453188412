# SPDX-License-Identifier: GPL-2.0-only
#
# make -C selftests BUILD=<absolute directory> KSELFTEST=<directory of kselftest_harness.h>
#
# driver/NAME.c becomes the test program NAME, and lib/NAME.c becomes lib_NAME, which links libpmc.

BUILD ?= $(abspath ../build)
OUT := $(BUILD)/selftests

CFLAGS ?= -O2 -g
ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare \
	-MMD -MP -MF $@.deps -I../uapi $(addprefix -isystem ,$(KSELFTEST)) $(CPPFLAGS) $(CFLAGS)
FREESTANDING := -static -nostdlib -ffreestanding -fno-pie -no-pie -fno-stack-protector

WORKLOADS := $(patsubst support/%.c,$(OUT)/%,$(wildcard support/workloads/*.c))
SUPPORT := $(patsubst %.c,$(OUT)/%.o,$(wildcard support/*.c))
DRIVER_TESTS := $(patsubst driver/%.c,$(OUT)/%,$(wildcard driver/*.c))
LIB_TESTS := $(patsubst lib/%.c,$(OUT)/lib_%,$(wildcard lib/*.c))
TESTS_32 := $(OUT)/abi32 $(OUT)/header_only32

.PHONY: all workloads
all: workloads $(DRIVER_TESTS) $(LIB_TESTS) $(TESTS_32)
workloads: $(WORKLOADS)

$(WORKLOADS): $(OUT)/%: support/%.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(FREESTANDING) -o $@ $<

$(SUPPORT): $(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c -o $@ $<

# Static, because the dynamic loader is slow under emulation.
$(DRIVER_TESTS): $(OUT)/%: driver/%.c $(SUPPORT)
	$(CC) $(ALL_CFLAGS) -pthread -static $(LDFLAGS) -o $@ $< $(SUPPORT) $(LDLIBS)

$(OUT)/plugin.so: $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) -shared -pthread -Wl,-z,lazy,-Bsymbolic,--whole-archive $< -Wl,--no-whole-archive -o $@

$(OUT)/lib_linking: lib/linking.c $(SUPPORT) $(BUILD)/libpmc.so $(OUT)/plugin.so
	$(CC) $(ALL_CFLAGS) -I../tools/lib -pthread $(LDFLAGS) -o $@ $< $(SUPPORT) \
		-Wl,-z,lazy,-rpath,'$$ORIGIN:$$ORIGIN/..' -L$(BUILD) -lpmc -ldl $(LDLIBS)

$(filter-out %/lib_linking,$(LIB_TESTS)): $(OUT)/lib_%: lib/%.c $(SUPPORT) $(BUILD)/libpmc.a
	$(CC) $(ALL_CFLAGS) -I../tools/lib -pthread $(LDFLAGS) -o $@ $< $(filter %.o %.a,$^) $(LDLIBS)

all: $(OUT)/marked
$(OUT)/marked: cli/marked.c $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -I../tools/lib -fopenmp $(LDFLAGS) -o $@ $(filter %.c %.a,$^) $(LDLIBS)

all: $(OUT)/cxx
$(OUT)/cxx.o: lib/cxx.cc
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -pedantic -Wall -Wextra -Wshadow -Werror -O2 -MMD -MP -MF $@.deps \
		-I../uapi -I../tools/lib -c -o $@ $<

$(OUT)/cxx: $(OUT)/cxx.o $(BUILD)/libpmc.a
	$(CXX) -pthread -static-libstdc++ $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(TESTS_32): $(OUT)/%32: driver/%.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -m32 -static -o $@ $<

include fuzz/differential/rules.mk
include fuzz/driver/fuzzer.mk
include cli/profile/rules.mk

-include $(wildcard $(OUT)/*.deps $(OUT)/*/*.deps $(OUT)/*/*/*.deps)
