# SPDX-License-Identifier: GPL-2.0-only
$(OUT)/statistics_test.o: INCLUDES += -iquote $(ROOT)/tools/pmcctl
