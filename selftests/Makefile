# SPDX-License-Identifier: GPL-2.0-only
#
# make -C selftests BUILD=<absolute directory> KSELFTEST=<directory of kselftest_harness.h>
#
# Each NAME.c here is a test program, and those named lib_*.c link libpmc.

BUILD ?= $(abspath ../build)
OUT := $(BUILD)/selftests

CFLAGS ?= -O2 -g
ALL_CFLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare \
	-MMD -MP -I../uapi $(addprefix -isystem ,$(KSELFTEST)) $(CPPFLAGS) $(CFLAGS)
FREESTANDING := -static -nostdlib -ffreestanding -fno-pie -no-pie -fno-stack-protector

WORKLOADS := $(patsubst %.c,$(OUT)/%,$(wildcard workloads/*.c))
HELPERS := $(patsubst %.c,$(OUT)/%.o,$(wildcard helpers/*.c))
TESTS := $(patsubst %.c,$(OUT)/%,$(wildcard *.c))
LIB_TESTS := $(filter $(OUT)/lib_%,$(TESTS))
TESTS_32 := $(OUT)/abi32 $(OUT)/header_only32

.PHONY: all workloads
all: workloads $(TESTS) $(TESTS_32)
workloads: $(WORKLOADS)

$(WORKLOADS): $(OUT)/%: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(FREESTANDING) -o $@ $<

$(HELPERS): $(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c -o $@ $<

# Static, because the dynamic loader is slow under emulation.
$(filter-out $(LIB_TESTS),$(TESTS)): LDFLAGS += -static
$(LIB_TESTS): ALL_CFLAGS += -I../tools/lib
$(LIB_TESTS): $(BUILD)/libpmc.a

$(TESTS): $(OUT)/%: %.c $(HELPERS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -pthread $(LDFLAGS) -o $@ $< $(filter %.o %.a,$^) $(LDLIBS)

$(TESTS_32): $(OUT)/%32: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -m32 -static -o $@ $<

include fuzz/fuzzer.mk

include profile/rules.mk

-include $(wildcard $(OUT)/*.d $(OUT)/*/*.d)
