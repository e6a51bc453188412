# SPDX-License-Identifier: GPL-2.0-only
#
# make             the tools, and the module for the running kernel (or for KDIR)
# make tools       pmcctl and libpmc
# make load        load the module, pausing the NMI watchdog (unless PMC_KEEP_WATCHDOG=1)
# make unload      unload it, and restore the watchdog
# make man         the man pages
# make install     install under PREFIX (/usr/local), staged in DESTDIR if that is set
# make uninstall   remove that again
# make deb         Debian packages, in build/deb/
# make clean       remove build/
#
# Those only name what is missing. These install the Debian packages that they need:
#
# make event-data  the vendors' events and metrics, from Debian's newest Linux source
#                  (or from LINUX=TREE, which installs nothing)
# make run         count CMD: here if the module is loaded, otherwise in the test machine on CPU
# make shell       a shell in the test machine, on CPU
# make test        the unit tests, then the tests in the test machine
#                  (ONLY=PATTERN picks some)
# make test-unit   the unit tests alone
# make test-all    also the slow tests, and every kernel
# make bench       the cost of pmc beside perf_events and PAPI: here if the module is loaded,
#                  otherwise in the test machine (ONLY='ROW...' picks some)
# make fuzz        fuzz each parser for FUZZ_SECONDS (ONLY=PATTERN picks some)
# make mutate      plant MUTANTS small faults, one at a time, and see that the tests catch them
#                  (SEED draws others; ONLY=PATTERN picks some)
# make coverage    the share of the driver's lines that the tests on the debug kernel reach
# make lint        style and static checks

BUILD ?= build
override BUILD := $(abspath $(BUILD))
export BUILD

VERSION := $(shell cut -s -d '"' -f 2 version.h)
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

# These are the user's own text, which make must not expand.
override CMD := $(value CMD)
override ONLY := $(value ONLY)
override LINUX := $(value LINUX)
export CMD CPU LINUX ONLY

MAKEFLAGS += --no-print-directory
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE = $(MAKE) --silent $(PARALLEL) BUILD=$(BUILD)
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

KDIR ?= /lib/modules/$(shell uname -r)/build

# Like kbuild itself, take these from the command line and not from the environment.
KBUILD_SETTINGS = $(foreach name,CC LD,$(if $(filter command,$(origin $(name))),$(name)="$$$(name)"))

.PHONY: all tools event-data module load unload run shell guest-programs unit-programs test test-unit \
	test-all bench fuzz mutate coverage lint clean man install uninstall deb install-inputs other-perfs \
	released-programs

all: tools module

tools:
	@scripts/require tools
	@+$(SUBMAKE) -C tools lib pmcctl

event-data:
	@[ "$$LINUX" ] || scripts/need tools
	@scripts/require tools
	@+$(SUBMAKE) -C tools generator
	@scripts/event-data "$$LINUX"

module:
	@scripts/build-module $(KDIR) $(BUILD)/module/host $(KBUILD_SETTINGS)
	@cp $(BUILD)/module/host/pmc.ko $(BUILD)

load: all
	@$(SUDO) insmod $(BUILD)/pmc.ko || $(SUDO) dist/pmc-setup explain
	@$(SUDO) env PMC_KEEP_WATCHDOG=$(PMC_KEEP_WATCHDOG) dist/pmc-watchdog pause

unload:
	$(SUDO) rmmod pmc
	@$(SUDO) dist/pmc-watchdog restore

man: $(addprefix $(BUILD)/man/,pmcctl.1 libpmc.3 pmc.4)

$(BUILD)/man/pmcctl.1: Documentation/pmcctl.rst
$(BUILD)/man/libpmc.3: Documentation/library.rst
$(BUILD)/man/pmc.4: Documentation/ioctl.rst
$(BUILD)/man/%: version.h
	@scripts/require man
	@mkdir -p $(@D)
	@sed '/^:Manual section:/i :Version: $(VERSION)' $(filter %.rst,$^) | \
		rst2man --halt warning --syntax-highlight none - $@

# For these alone, or a make that a test starts would inherit our LIBDIR.
install uninstall: export VERSION := $(VERSION)
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export LIBDIR := $(LIBDIR)
install uninstall: export DESTDIR := $(DESTDIR)

install: tools man
	@scripts/install add

uninstall:
	@scripts/install remove

deb:
	@scripts/require tools man deb
	@scripts/build-packages

run:
	@+scripts/count

shell:
	@selftests/vm/run --cpu "$${CPU:-skylake}" --timeout 0 --terminal -- bash

guest-programs:
	@scripts/need machine tools tests
	@+$(SUBMAKE) -C tools all
	@+harness=$$(scripts/linux-tools) && $(SUBMAKE) -C selftests KSELFTEST="$$harness" && \
		$(SUBMAKE) -C selftests/vm KSELFTEST="$$harness"

unit-programs:
	@scripts/need tools tests
	@+$(SUBMAKE) -C selftests/unit

other-perfs:
	@selftests/vm/perf newest >/dev/null

install-inputs:
	@selftests/install/prepare "$$ONLY"

released-programs:
	@selftests/released/prepare "$$ONLY"

test-all: install-inputs other-perfs
test test-all test-unit: event-data
test test-all: guest-programs unit-programs released-programs
	@selftests/vm/run-suites $@ "$$ONLY"

test-unit: unit-programs
	@selftests/vm/run-suites $@ "$$ONLY"

bench:
	@scripts/need tools bench
	@+$(SUBMAKE) -C tools bench
	@tools/bench/run

FUZZ_SECONDS ?= 600

fuzz:
	@scripts/need tools fuzz
	@+$(SUBMAKE) -C selftests/fuzz/parsers
	@selftests/fuzz/parsers/run $(FUZZ_SECONDS) "$$ONLY"

SEED ?= 1
MUTANTS ?= 150

mutate:
	@selftests/mutate/run $(SEED) $(MUTANTS) "$$ONLY"

coverage: guest-programs
	@selftests/vm/debug/coverage "$$ONLY"

lint:
	@scripts/need machine tools tests bench lint
	@scripts/lint

clean:
	rm -rf $(BUILD)
