# SPDX-License-Identifier: GPL-2.0-only
# For ../Makefile.

FUZZER := $(patsubst %.c,$(OUT)/%.o,$(wildcard fuzz/*.c))

all: $(OUT)/fuzzer

$(FUZZER): $(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c -o $@ $<

$(OUT)/fuzzer: $(FUZZER) $(HELPERS)
	$(CC) $(ALL_CFLAGS) -pthread -static -o $@ $^
