# SPDX-License-Identifier: GPL-2.0-only
$(OUT)/records_test: $(patsubst $(ROOT)/tools/lib/%.c,$(OUT)/lib/%.o,$(wildcard $(ROOT)/tools/lib/*.c))

$(OUT)/lib/%.o: $(ROOT)/tools/lib/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

-include $(wildcard $(OUT)/lib/*.d)
