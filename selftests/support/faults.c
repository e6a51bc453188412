// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/rseq.h>
#include <sys/syscall.h>

#include "check.h"
#include "faults.h"
#include "files.h"

#define DEBUGFS	"/sys/kernel/debug/"

void allow_faults(void)
{
	write_text("0", DEBUGFS "failslab/verbose");
	write_text("0", DEBUGFS "failslab/ignore-gfp-wait");
	write_text("0", DEBUGFS "fail_page_alloc/verbose");
	write_text("0", DEBUGFS "fail_page_alloc/ignore-gfp-wait");
	write_text("0", DEBUGFS "fail_page_alloc/ignore-gfp-highmem");
	write_text("0", DEBUGFS "fail_page_alloc/min-order");
	write_text("0", DEBUGFS "fail_usercopy/verbose");
}

void allow_slab_faults(void)
{
	allow_faults();
	write_text("64", DEBUGFS "fail_page_alloc/min-order");
}

int open_fault_switch(void)
{
	/* Unregister rseq: the kernel kills a thread if an update of its rseq area faults. */
	syscall(SYS_rseq, __builtin_thread_pointer() + __rseq_offset, sizeof(struct rseq),
		RSEQ_FLAG_UNREGISTER, RSEQ_SIG);
	return must(open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC));
}

void arm_fault(int fault_switch, unsigned int nth)
{
	char text[16];

	must(write(fault_switch, text, sprintf(text, "%u", nth)));
}

/* The calls below copy user memory too, so the injected fault may hit one of them. */
bool disarm_fault(int fault_switch)
{
	int error = errno;
	char left[16];
	bool happened = pread(fault_switch, left, sizeof(left), 0) > 0 && left[0] == '0';

	if (!happened)
		write(fault_switch, "0", 1);
	errno = error;
	return happened;
}
