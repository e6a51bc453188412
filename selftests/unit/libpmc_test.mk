# SPDX-License-Identifier: GPL-2.0-only
# The tests named libpmc_* link the whole library, built with the sanitizers.

LIBPMC_OBJECTS := $(patsubst $(ROOT)/tools/lib/%.c,$(OUT)/libpmc/%.o, \
	$(wildcard $(ROOT)/tools/lib/*.c $(ROOT)/tools/lib/*/*.c))

$(filter $(OUT)/libpmc_%,$(PROGRAMS)): $(LIBPMC_OBJECTS)
$(OUT)/libpmc_libpfm_test: LDFLAGS += -Wl,--wrap=dlopen
$(OUT)/libpmc_core_types_test $(OUT)/libpmc_data_test: LDFLAGS += -Wl,--wrap=pmc_get_info

$(OUT)/libpmc/%.o: $(ROOT)/tools/lib/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

-include $(wildcard $(LIBPMC_OBJECTS:.o=.d))
