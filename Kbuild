# SPDX-License-Identifier: GPL-2.0-only

obj-m := pmc.o

# From the doors down to the hardware; each file calls only those after it.
pmc-y := $(addprefix driver/, \
	main.o api/ioctl.o api/mmap.o api/request.o api/sysfs_set.o api/sysfs_app.o api/sysfs.o \
	api/totals.o api/rows.o api/usercopy.o api/describe.o core/set.o core/viewer.o \
	publish/publisher.o publish/subscriber.o core/attach.o core/sharing.o hooks/task.o \
	hooks/thread.o hooks/cpu.o core/member.o core/ledger.o core/lines.o core/solo.o \
	core/reading.o core/target.o core/page.o sample/nmi.o sample/throttle.o sample/record.o \
	sample/maps.o sample/chain.o sample/sites.o sample/sampler.o sample/ring.o core/plan.o \
	core/context.o core/event.o pmu/assign.o hooks/software.o hooks/rdpmc.o core/access.o \
	core/quota.o hooks/reserve.o hooks/tracepoint.o core/stats.o)
pmc-y += $(addprefix driver/pmu/, pmu.o claim.o counters.o overflow.o registers.o \
	intel.o amd.o encode.o detect.o presets.o)

ccflags-y := -I$(src)/uapi -I$(src)/driver -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

# For driver/compat.h. Stable kernels backport API changes, so ask the headers.
pmc-probe = $(if $(shell grep -lsw '$(2)' $(srctree)/$(3)),-DHAVE_$(1))
ccflags-y += $(call pmc-probe,WRMSRQ,wrmsrq_safe,arch/x86/include/asm/msr.h)
ccflags-y += $(call pmc-probe,HRTIMER_SETUP,hrtimer_setup,include/linux/hrtimer.h)
ccflags-y += $(call pmc-probe,VM_FLAGS_SET,vm_flags_set,include/linux/mm.h)
ccflags-y += $(call pmc-probe,REGISTER_SYSCORE,register_syscore,include/linux/syscore_ops.h)
ccflags-y += $(call pmc-probe,EXIT_GROUP_DEAD,group_dead,include/trace/events/sched.h)
ccflags-y += $(call pmc-probe,U64_CLONE_FLAGS,u64 clone_flags,include/trace/events/task.h)
ccflags-y += $(call pmc-probe,LEAVE_MM_VOID,leave_mm(void),arch/x86/include/asm/mmu.h)
ccflags-y += $(call pmc-probe,CONST_OWNERSHIP,kobject_get_ownership.const,include/linux/kobject.h)
ccflags-y += $(call pmc-probe,CPUID_API,cpuid_count,arch/x86/include/asm/cpuid/api.h)
ccflags-y += $(call pmc-probe,EXEC_STATE,dumpable,include/linux/sched/exec_state.h)
