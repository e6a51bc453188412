/* SPDX-License-Identifier: GPL-2.0-only */
/* Included first in each file of pmcctl, so that the harness can find and reset its variables. */
#pragma clang section data = "pmcctl_data" bss = "pmcctl_bss"
