// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "check.h"
#include "guests.h"

#define CR0_PROTECTED	0x1
#define FLAGS_IOPL_3	0x3002

extern const char guest_code[], guest_code_end[];

static int kvm;

/* 4096 and 4100 are the addresses of turns_per_exit and turns. */
#define GUEST_CODE			\
	"1:	mov 4096, %ecx\n"	\
	"2:	incl 4100\n"		\
	"	dec %ecx\n"		\
	"	jnz 2b\n"		\
	"	out %al, $0x80\n"	\
	"	jmp 1b\n"

asm(".pushsection .rodata; guest_code:.code32\n" GUEST_CODE "guest_code_end:.code64; .popsection");

static struct kvm_segment flat_segment(uint8_t type, uint8_t ring)
{
	return (struct kvm_segment){
		.limit = ~0U, .selector = 8 | ring, .type = type, .dpl = ring,
		.present = 1, .db = 1, .s = 1, .g = 1,
	};
}

void open_kvm(void)
{
	if (access("/dev/kvm", F_OK))
		check(!system("modprobe -d \"$PMC_KERNEL_DIR\" kvm_amd"));
	kvm = must(open("/dev/kvm", O_RDWR | O_CLOEXEC));
}

int create_vcpu(struct guest *guest, int ring)
{
	struct kvm_userspace_memory_region memory = {
		.memory_size = 2 * PAGE_BYTES,
		.userspace_addr = ADDRESS(guest),
	};
	int vm = must(TEMP_FAILURE_RETRY(ioctl(kvm, KVM_CREATE_VM, 0))), vcpu;
	struct kvm_sregs sregs;

	memcpy(guest->code, guest_code, guest_code_end - guest_code);
	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &memory));
	vcpu = must(ioctl(vm, KVM_CREATE_VCPU, 0));
	must(ioctl(vcpu, KVM_GET_SREGS, &sregs));
	sregs.cr0 |= CR0_PROTECTED;
	sregs.cs = flat_segment(0xb, ring);
	sregs.ds = flat_segment(0x3, ring);
	sregs.ss = sregs.ds;
	must(ioctl(vcpu, KVM_SET_SREGS, &sregs));
	must(ioctl(vcpu, KVM_SET_REGS, &(struct kvm_regs){ .rflags = FLAGS_IOPL_3 }));
	return vcpu;
}

uint32_t guest_turns(const struct guest *guest)
{
	return __atomic_load_n(&guest->turns, __ATOMIC_SEQ_CST);
}
