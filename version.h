/* SPDX-License-Identifier: MIT */
/* The version of the module, the tools and the packages. debian/changelog must agree. */
#define PMC_VERSION "1.1"
