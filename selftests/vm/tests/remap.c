// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU reaches its local APIC while another changes the physical memory map, as Linux does when
 * it restores PCI devices after a suspend. One write that went astray would stop its timer.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

/* Linux keeps the APIC's page to itself, but QEMU repeats it in the next. */
#define APIC_ALIAS	0xfee01000
#define APIC_VERSION	0x30
#define PAGE		4096

/* The i440FX's register that makes RAM or ROM of 2 x 16 KiB at 0xe0000, which Linux leaves idle. */
#define HOST_BRIDGE	"/sys/bus/pci/devices/0000:00:00.0/config"
#define PAM5		0x5e
#define BOTH_RAM	0x33
#define ONE_RAM		0x30

#define CHANGES		500

static atomic_ulong reads, strays;

static bool pin(pthread_t thread, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return !pthread_setaffinity_np(thread, sizeof(cpus), &cpus);
}

/* In one instruction: the first read waits for a change to end, and the second follows at once. */
static bool reads_the_same_twice(const void *first)
{
	const void *second = first;
	bool same;

	__asm__ volatile("cmpsl" : "=@ccz"(same), "+S"(first), "+D"(second) : : "memory");
	return same;
}

static void *keep_reading(void *address)
{
	for (;; reads++)
		strays += !reads_the_same_twice(address);
	return NULL;
}

TEST(the_apic_stays_in_place_while_the_memory_map_changes)
{
	int memory = open("/dev/mem", O_RDONLY), bridge = open(HOST_BRIDGE, O_WRONLY);
	char *apic = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memory, APIC_ALIAS);
	pthread_t reader;

	ASSERT_NE(MAP_FAILED, apic);
	ASSERT_NE(0, *(uint32_t *)(apic + APIC_VERSION));
	ASSERT_EQ(0, pthread_create(&reader, NULL, keep_reading, apic + APIC_VERSION));
	ASSERT_TRUE(pin(pthread_self(), 0) && pin(reader, 1));

	for (int change = 0; change < CHANGES; change++) {
		for (unsigned long before = reads; reads == before;)
			__builtin_ia32_pause();
		ASSERT_EQ(1, pwrite(bridge, &(char){ change % 2 ? BOTH_RAM : ONE_RAM }, 1, PAM5));
	}
	EXPECT_EQ(0, strays);
}

TEST_HARNESS_MAIN
