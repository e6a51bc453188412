# SPDX-License-Identifier: GPL-2.0-only
# For selftests/Makefile.

FUZZER := $(patsubst %.c,$(OUT)/%.o,$(wildcard fuzz/driver/*.c))

all: $(OUT)/fuzzer

$(FUZZER): $(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c -o $@ $<

$(OUT)/fuzzer: $(FUZZER) $(SUPPORT)
	$(CC) $(ALL_CFLAGS) -pthread -static -o $@ $^
