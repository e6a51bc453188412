// SPDX-License-Identifier: GPL-2.0-only
/* An AMD profile runs a guest under kvm_amd, and tells the guest's work from the host's. */
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>

#define PAGE	4096
#define TURNS	1000000

/* In real mode: 1: dec %ecx; jnz 1b; hlt. The hlt is intercepted, and does not retire. */
static const uint8_t guest_code[] = { 0x66, 0x49, 0x75, 0xfc, 0xf4 };

static int open_instructions(bool in_host, bool in_guest)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.exclude_host = !in_host,
		.exclude_guest = !in_guest,
		.disabled = 1,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

FIXTURE(guest) {
	int vcpu;
};

FIXTURE_SETUP(guest)
{
	void *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = {
		.memory_size = PAGE,
		.userspace_addr = (uintptr_t)memcpy(memory, guest_code, sizeof(guest_code)),
	};
	struct kvm_regs regs = { .rcx = TURNS, .rflags = 2 };
	int vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
	struct kvm_sregs sregs;

	ASSERT_EQ(0, ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));
	self->vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	ASSERT_EQ(0, ioctl(self->vcpu, KVM_GET_SREGS, &sregs));
	sregs.cs.base = 0;
	ASSERT_EQ(0, ioctl(self->vcpu, KVM_SET_SREGS, &sregs));
	ASSERT_EQ(0, ioctl(self->vcpu, KVM_SET_REGS, &regs));
}

FIXTURE_TEARDOWN(guest)
{
	close(self->vcpu);
}

TEST_F(guest, guest_only_and_host_only_divide_the_work)
{
	enum { BOTH, HOST, GUEST, EVENTS };
	int events[] = { open_instructions(true, true), open_instructions(true, false),
			 open_instructions(false, true) };
	uint64_t counts[EVENTS];

	for (int i = 0; i < EVENTS; i++)
		ASSERT_EQ(0, ioctl(events[i], PERF_EVENT_IOC_ENABLE, 0));
	ASSERT_EQ(0, ioctl(self->vcpu, KVM_RUN, 0));
	for (int i = EVENTS - 1; i >= 0; i--)
		ASSERT_EQ(sizeof(counts[i]), read(events[i], &counts[i], sizeof(counts[i])));

	EXPECT_EQ(2 * TURNS, counts[GUEST]);
	EXPECT_GT(counts[HOST], 0);
	EXPECT_GT(counts[BOTH], counts[HOST] + counts[GUEST]);
}

TEST_HARNESS_MAIN
