# SPDX-License-Identifier: GPL-2.0-only
$(OUT)/expression_test.o: INCLUDES += -iquote $(ROOT)/tools/pmcctl
