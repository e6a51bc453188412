# SPDX-License-Identifier: GPL-2.0-only
$(OUT)/statistics_test: LDLIBS += -lm
