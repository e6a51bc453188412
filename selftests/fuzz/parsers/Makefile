# SPDX-License-Identifier: GPL-2.0-only
#
# make -C selftests/fuzz/parsers BUILD=<absolute directory>
#
# Each NAME.c but the harness is a libFuzzer target.

OUT := $(BUILD)/parsers
CLANG ?= clang
PACKAGES := json-c smartcols
SANITIZERS := address,undefined,float-cast-overflow
WRAPPED := exit fopen open stat pmc__unknown_event

COMPILE = $(CLANG) -std=gnu11 -D_GNU_SOURCE -I../../../uapi -I../../../tools/lib -O1 -gline-tables-only \
	-Wno-unknown-attributes -MMD -MP -fsanitize=fuzzer-no-link,$(SANITIZERS) \
	-fno-sanitize-recover=all

TOOLS := $(patsubst ../../../%.c,$(OUT)/%.o, \
	$(wildcard $(foreach part,lib pmcctl,../../../tools/$(part)/*.c ../../../tools/$(part)/*/*.c)))
TARGETS := $(addprefix $(OUT)/,$(basename $(filter-out harness.c,$(wildcard *.c))))

all: $(TARGETS)

$(TARGETS:=.o): COMPILE += -iquote ../../../tools/pmcctl
$(OUT)/tools/pmcctl/%.o: COMPILE += -iquote ../../../tools/pmcctl
$(OUT)/tools/pmcctl/%.o: COMPILE += -include sections.h $(shell pkg-config --cflags $(PACKAGES))

$(OUT)/tools/%.o: ../../../tools/%.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(OUT)/vendor_metrics: WRAPPED += pmc_vendor_metric pmc_clock_rate
$(TARGETS): %: %.o $(OUT)/harness.o $(filter-out %/main.o,$(TOOLS))
	$(CLANG) -fsanitize=fuzzer,$(SANITIZERS) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ \
		$(shell pkg-config --libs $(PACKAGES)) -liberty -lm

.PHONY: all

-include $(wildcard $(OUT)/*.d $(OUT)/tools/*/*.d $(OUT)/tools/*/*/*.d)
