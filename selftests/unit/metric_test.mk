# SPDX-License-Identifier: GPL-2.0-only
# These tests link pmcctl's metrics and libpmc, and run them on metric_machine.h.

METRIC_TESTS := $(OUT)/libpmc_topdown_test $(OUT)/libpmc_vendor_metrics_test
METRIC_OBJECTS := $(patsubst $(ROOT)/tools/pmcctl/%.c,$(OUT)/pmcctl/%.o, \
	$(wildcard $(ROOT)/tools/pmcctl/metric/*.c) \
	$(patsubst %,$(ROOT)/tools/pmcctl/util/%.c,events lookup reading statistics util))

$(METRIC_TESTS): $(METRIC_OBJECTS)
$(METRIC_TESTS): LDFLAGS += -Wl,--wrap=pmc_get_info,--wrap=pmc_events_query,--wrap=read_line
$(METRIC_TESTS:=.o) $(METRIC_OBJECTS): INCLUDES += -iquote $(ROOT)/tools/pmcctl

$(OUT)/pmcctl/%.o: $(ROOT)/tools/pmcctl/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

-include $(wildcard $(METRIC_OBJECTS:.o=.d))
