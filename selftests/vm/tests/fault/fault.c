// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

static bool oops;
module_param(oops, bool, 0);

static int __init fault_init(void)
{
	int *nowhere = NULL;

	OPTIMIZER_HIDE_VAR(nowhere);
	if (oops)
		WRITE_ONCE(*nowhere, 0);
	WARN_ON(true);
	return 0;
}
module_init(fault_init);

MODULE_DESCRIPTION("Warn or oops, to show that the test machine notices");
MODULE_LICENSE("GPL");
