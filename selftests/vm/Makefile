# SPDX-License-Identifier: GPL-2.0-only
#
# make -C selftests/vm BUILD=<absolute directory> KSELFTEST=<directory of kselftest_harness.h>
#
# The programs that the guest needs, and those that test the machine itself.

OUT := $(BUILD)/selftests/vm
CFLAGS ?= -O2 -g

vpath %.c guest tests

all: $(patsubst %.c,$(OUT)/%,$(notdir $(wildcard guest/*.c tests/*.c)))

$(OUT)/%: %.c model.h
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare \
		-isystem $(KSELFTEST) $(CFLAGS) -static -o $@ $<

.PHONY: all
