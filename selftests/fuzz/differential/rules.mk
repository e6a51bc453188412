# SPDX-License-Identifier: GPL-2.0-only
# For selftests/Makefile.

DIFFERENTIAL := $(patsubst %,$(OUT)/fuzz/differential/%.o,draw judge main run)

all: $(addprefix $(OUT)/differential/,test workload workload-regions)

$(DIFFERENTIAL): $(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(shell pkg-config --cflags json-c) -c -o $@ $<

$(OUT)/differential/test: $(DIFFERENTIAL)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -o $@ $^ $(shell pkg-config --libs json-c) -lm

$(OUT)/differential/workload: fuzz/differential/workload.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(FREESTANDING) -o $@ $<

$(OUT)/differential/workload-regions: fuzz/differential/workload.c $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -DWITH_REGIONS -I../tools/lib -pthread -o $@ $< $(BUILD)/libpmc.a
