# SPDX-License-Identifier: GPL-2.0-only
#
# The programs that the tests of profiles run. Included by selftests/Makefile.

PROFILE_OUT := $(OUT)/profile
# Unoptimised, so that every function has a frame.
PROFILE_CFLAGS = $(ALL_CFLAGS) -I../tools/lib -O0 -g -Wl,--build-id

all: $(addprefix $(PROFILE_OUT)/,split split-fixed compose many libseven.so libthree.so)

$(PROFILE_OUT)/split: PLACEMENT := -fPIE -pie
$(PROFILE_OUT)/split-fixed: PLACEMENT := -fno-pie -no-pie
$(PROFILE_OUT)/split $(PROFILE_OUT)/split-fixed: cli/profile/split.c cli/profile/spin.h $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) $(PROFILE_CFLAGS) $(PLACEMENT) -pthread -Wl,-rpath,'$$ORIGIN' -o $@ $< $(BUILD)/libpmc.a

$(PROFILE_OUT)/compose $(PROFILE_OUT)/many: $(PROFILE_OUT)/%: cli/profile/%.c $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) $(PROFILE_CFLAGS) -O2 -o $@ $(filter %.c %.a,$^)

$(PROFILE_OUT)/lib%.so: cli/profile/plugin.c cli/profile/spin.h
	@mkdir -p $(@D)
	$(CC) $(PROFILE_CFLAGS) -DNAME=$* -fPIC -shared -o $@ $<
