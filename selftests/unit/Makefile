# SPDX-License-Identifier: GPL-2.0-only
#
# Tests that run on the host. Each NAME_test.c becomes $(BUILD)/unit/NAME_test, which prints TAP.
# It is linked with what it uses of the driver's pure parts and of the other files here. To test a
# part of the tools, include its .c file. NAME_test.mk, if there is one, can add flags:
#
#	$(OUT)/NAME_test: LDLIBS += -ljson-c

ROOT := ../..
BUILD ?= $(abspath $(ROOT)/build)
OUT := $(BUILD)/unit

CFLAGS ?= -O1 -g
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
# Tables leave trailing fields out and callbacks ignore arguments, as the kernel's build allows.
WARNINGS := -Wall -Wextra -Wno-missing-field-initializers -Wno-unused-parameter
INCLUDES := -Ishim $(addprefix -I$(ROOT)/,uapi driver tools tools/lib)
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -MMD -MP $(INCLUDES) $(WARNINGS) $(SANITIZE) \
	$(CPPFLAGS) $(CFLAGS)

vpath %.c $(ROOT)/driver/pmu

TESTS := $(wildcard *_test.c)
PARTS := assign.c detect.c encode.c extra.c offcore.c presets.c $(filter-out $(TESTS),$(wildcard *.c))
PROGRAMS := $(TESTS:%.c=$(OUT)/%)

.PHONY: all
all: $(PROGRAMS)

$(PROGRAMS): %: %.o $(OUT)/parts.a
	$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ -lcmocka -lm $(LDLIBS)

$(OUT)/parts.a: $(PARTS:%.c=$(OUT)/%.o)
	$(RM) $@
	$(AR) rcs $@ $^

$(OUT)/%.o: %.c Makefile | $(OUT)
	$(COMPILE) -c -o $@ $<

$(OUT):
	mkdir -p $@

-include $(wildcard *_test.mk $(OUT)/*.d)
