# SPDX-License-Identifier: GPL-2.0-only
# The linker drops what would load a profile, and with it the need for the rest of pmcctl.

CAUSES_OBJECTS := $(patsubst %,$(OUT)/pmcctl/%.o, \
	compare/causes profile/calltree profile/merge util/lookup util/text util/util)

$(OUT)/causes_test: $(CAUSES_OBJECTS)
$(OUT)/causes_test: LDFLAGS += -Wl,--gc-sections
$(OUT)/causes_test.o $(CAUSES_OBJECTS): INCLUDES += -iquote $(ROOT)/tools/pmcctl -ffunction-sections \
	$(shell pkg-config --cflags json-c)

-include $(wildcard $(CAUSES_OBJECTS:.o=.d))
