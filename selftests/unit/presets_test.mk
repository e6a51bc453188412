# SPDX-License-Identifier: GPL-2.0-only
$(OUT)/presets_test: LDLIBS += -lpfm
