# SPDX-License-Identifier: GPL-2.0-only
#
# The programs that the tests of profiles run. Included by selftests/Makefile.

PROFILE_OUT := $(OUT)/profile
# Unoptimised, so that every function has a frame.
PROFILE_CFLAGS = $(ALL_CFLAGS) -I../tools/lib -O0 -g -Wl,--build-id

all: $(addprefix $(PROFILE_OUT)/,split split-fixed compose many names libseven.so libthree.so)

$(PROFILE_OUT)/split: PLACEMENT := -fPIE -pie
$(PROFILE_OUT)/split-fixed: PLACEMENT := -fno-pie -no-pie
$(PROFILE_OUT)/split $(PROFILE_OUT)/split-fixed: cli/profile/split.c cli/profile/spin.h $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) $(PROFILE_CFLAGS) $(PLACEMENT) -pthread -Wl,-rpath,'$$ORIGIN' -o $@ $< $(BUILD)/libpmc.a

$(addprefix $(PROFILE_OUT)/,compose many names): $(PROFILE_OUT)/%: cli/profile/%.c $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) $(PROFILE_CFLAGS) -O2 -o $@ $(filter %.c %.a,$^)

CALLERS := $(addprefix $(PROFILE_OUT)/,callers callers-bare-plt callers-debug-frame)
all: $(CALLERS)

$(PROFILE_OUT)/callers-bare-plt: TABLES := -Wl,--no-ld-generated-unwind-info
$(PROFILE_OUT)/callers-debug-frame: TABLES := -fno-asynchronous-unwind-tables
$(CALLERS): cli/profile/callers.c
	@mkdir -p $(@D)
	$(CC) $(PROFILE_CFLAGS) -O2 -fomit-frame-pointer $(TABLES) -pthread -o $@ $<

all: $(PROFILE_OUT)/drain

# pmcctl's own objects, with the driver's part replaced.
DRAIN_PARTS := $(patsubst %,../tools/pmcctl/%/*.c,profile output util)
DRAIN_WRAPS := pmc_get_fd pmc_start pmc_stop pmc_read_full command_poll
$(PROFILE_OUT)/drain: cli/profile/drain.c $(BUILD)/pmcctl
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -I../tools/lib -iquote ../tools/pmcctl -o $@ $< \
		$(patsubst ../%.c,$(BUILD)/obj/%.o,$(wildcard $(DRAIN_PARTS))) $(BUILD)/libpmc.a \
		$(DRAIN_WRAPS:%=-Wl,--wrap=%) $(shell pkg-config --libs json-c smartcols) \
		-liberty -pthread -ldl -lm

$(PROFILE_OUT)/lib%.so: cli/profile/plugin.c cli/profile/spin.h
	@mkdir -p $(@D)
	$(CC) $(PROFILE_CFLAGS) -DNAME=$* -fPIC -shared -o $@ $<

all: $(PROFILE_OUT)/marked
$(PROFILE_OUT)/marked: cli/profile/marked.c $(BUILD)/libpmc.a
	@mkdir -p $(@D)
	$(CC) $(PROFILE_CFLAGS) -pthread -o $@ $(filter %.c %.a,$^)
