/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_UNIT_H
#define PMC_UNIT_H

/* cmocka.h needs these four first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Run an array of struct CMUnitTest, and give main()'s return value. */
#define run_unit_tests(tests) \
	(cmocka_set_message_output(CM_OUTPUT_TAP), !!cmocka_run_group_tests(tests, NULL, NULL))

#endif /* PMC_UNIT_H */
