# SPDX-License-Identifier: GPL-2.0-only
#
# make -C selftests/vm BUILD=<absolute directory> KSELFTEST=<directory of kselftest_harness.h>
#
# The programs that test the test machine itself.

OUT := $(BUILD)/selftests/vm
CFLAGS ?= -O2 -g

all: $(patsubst tests/%.c,$(OUT)/%,$(wildcard tests/*.c))

$(OUT)/%: tests/%.c model.h $(wildcard tests/*.h)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare \
		-isystem $(KSELFTEST) $(CFLAGS) -static -o $@ $<

.PHONY: all
