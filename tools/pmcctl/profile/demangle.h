/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols of C++ and Rust, as their source spells them. All texts here are interned. */
#ifndef PMCCTL_DEMANGLE_H
#define PMCCTL_DEMANGLE_H

/* A longer symbol stays mangled, as does one whose name would be longer than the second limit. */
#define MAX_MANGLED_LENGTH	16384
#define MAX_DEMANGLED_LENGTH	65535

#define PLT_SUFFIX	"@plt"

const char *whole_name(const char *symbol);
/* Without return type, parameters, template arguments and ABI tags. */
const char *short_name(const char *symbol);

#endif
