# SPDX-License-Identifier: GPL-2.0-only

obj-m := pmc.o

pmc-y := driver/main.o
pmc-y += $(addprefix driver/api/, ioctl.o mmap.o read.o sysfs.o sysfs_app.o sysfs_set.o usercopy.o)
pmc-y += $(addprefix driver/publish/, publisher.o subscriber.o)
pmc-y += $(addprefix driver/core/, attach.o context.o event.o page.o plan.o quota.o seal.o \
	set.o sharing.o target.o)
pmc-$(CONFIG_CGROUPS) += driver/core/cgroup.o
pmc-y += $(addprefix driver/hooks/, cpu.o faults.o parking.o rdpmc.o task.o tasklist.o \
	thread.o tracepoint.o work.o)
pmc-y += $(addprefix driver/sample/, maps.o nmi.o pace.o record.o ring.o sampler.o sites.o \
	snapshot.o)
pmc-y += $(addprefix driver/pmu/, amd.o assign.o claim.o counters.o detect.o encode.o extra.o \
	intel.o offcore.o overflow.o pmu.o presets.o probe.o)

ccflags-y := -I$(src)/uapi -I$(src)/driver -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
# Kernels before 5.18 are built as C89.
ccflags-y += -std=gnu11

# For driver/compat.h. Stable kernels backport API changes, so ask the headers.
pmc-probe = $(if $(shell grep -lsw '$(2)' $(srctree)/$(3)),-DHAVE_$(1))
ccflags-y += $(call pmc-probe,NATIVE_WRMSRQ,native_wrmsrq,arch/x86/include/asm/msr.h)
ccflags-y += $(call pmc-probe,WRMSRQ_SAFE,wrmsrq_safe,arch/x86/include/asm/msr.h)
ccflags-y += $(call pmc-probe,RDMSRQ_SAFE,rdmsrq_safe,arch/x86/include/asm/msr.h)
ccflags-y += $(call pmc-probe,TASK_STATE,__state,include/linux/sched.h)
ccflags-y += $(call pmc-probe,VMA_LOOKUP,vma_lookup,include/linux/mm.h)
ccflags-y += $(call pmc-probe,VM_FLAGS_CLEAR,vm_flags_clear,include/linux/mm.h)
ccflags-y += $(call pmc-probe,FILE_USER_PATH,file_user_path,include/linux/fs.h)
ccflags-y += $(call pmc-probe,FILE_USER_INODE,file_user_inode,include/linux/fs.h)
ccflags-y += $(call pmc-probe,SWITCH_PREV_STATE,unsigned int prev_state,include/trace/events/sched.h)
ccflags-y += $(call pmc-probe,HRTIMER_SETUP,hrtimer_setup,include/linux/hrtimer.h)
ccflags-y += $(call pmc-probe,VM_FLAGS_SET,vm_flags_set,include/linux/mm.h)
ccflags-y += $(call pmc-probe,REGISTER_SYSCORE,register_syscore,include/linux/syscore_ops.h)
ccflags-y += $(call pmc-probe,EXIT_GROUP_DEAD,group_dead,include/trace/events/sched.h)
ccflags-y += $(call pmc-probe,U64_CLONE_FLAGS,u64 clone_flags,include/trace/events/task.h)
ccflags-y += $(call pmc-probe,LEAVE_MM_VOID,leave_mm(void),arch/x86/include/asm/mmu.h)
ccflags-y += $(call pmc-probe,CONST_OWNERSHIP,kobject_get_ownership.const,include/linux/kobject.h)
ccflags-y += $(call pmc-probe,CONST_KOBJ_TYPE,const struct kobj_type,include/linux/kobject.h)
ccflags-y += $(call pmc-probe,CONST_BIN_ATTRIBUTE,read..struct file.*const struct bin_attribute,include/linux/sysfs.h)
ccflags-y += $(call pmc-probe,GENERIC_EXCEPTIONS,page_fault_user,include/trace/events/exceptions.h)
ccflags-y += $(call pmc-probe,PG_KMEMCG,PG_kmemcg,include/linux/page-flags.h)
ccflags-y += $(call pmc-probe,CPUID_API,cpuid_count,arch/x86/include/asm/cpuid/api.h)
ccflags-y += $(call pmc-probe,EXEC_STATE,dumpable,include/linux/sched/exec_state.h)
