// SPDX-License-Identifier: GPL-2.0-only
/*
 * How fast does pmcctl record take in stack snapshots? The test machine is too slow to show it, so
 * this runs the real recording on the host. A child stands in for the driver, and fills a ring with
 * snapshots of its own stack as fast as there is room. The figures are per second of CPU time.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "../../../tools/lib/profile/rings.c"
#include "profile/recording.h"

#define RING_SIZE	(2 << 20)
#define SAMPLES		4000
#define DEPTH		100
#define LEAST_RATE	35e6

struct pair {
	union record_buffer snapshot;
	struct pmc_record_sample sample;
};

static struct pmc_ring *ring;
static int wake[2];
static double drained_at, drained_bytes;

static double cpu_seconds(void)
{
	return (double)clock() / CLOCKS_PER_SEC;
}

int __wrap_pmc_get_fd(struct pmc_set *set)
{
	return wake[0];
}

int __wrap_pmc_start(struct pmc_set *set)
{
	return 0;
}

int __wrap_pmc_stop(struct pmc_set *set)
{
	return 0;
}

int __wrap_pmc_read_full(struct pmc_set *set, struct pmc_reading *total, size_t count, size_t size)
{
	drained_at = cpu_seconds();
	drained_bytes = ring->head;
	*total = (struct pmc_reading){};
	return 1;
}

/* The driver's poll() is ready while the ring is a quarter full, and a pipe until it is read. */
bool __real_command_poll(struct command *, struct pollfd *, struct pollfd *, uint64_t);
bool __wrap_command_poll(struct command *command, struct pollfd *set, struct pollfd *other,
			 uint64_t timeout_ns)
{
	bool going = __real_command_poll(command, set, other, timeout_ns);
	char bytes[256];

	while (read(wake[0], bytes, sizeof(bytes)) > 0)
		;
	return going;
}

static uint64_t unread(uint64_t head)
{
	return head - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE);
}

static uint64_t put(uint64_t head, const struct pmc_record *record)
{
	size_t start = head % RING_SIZE, first = MIN(record->size, RING_SIZE - start);
	char *data = (char *)ring + PMC_RING_DATA;

	memcpy(data + start, record, first);
	memcpy(data, (const char *)record + first, record->size - first);
	return head + record->size;
}

static void publish(uint64_t head)
{
	bool was_ready = unread(ring->head) >= RING_SIZE / 4;

	__atomic_store_n(&ring->head, head, __ATOMIC_RELEASE);
	if (!was_ready && unread(head) >= RING_SIZE / 4 && write(wake[1], "", 1) < 0)
		_exit(1);
}

static void put_mappings(void)
{
	static union record_buffer buffer;
	struct pmc_record_map map = { .head = { .tag = PMC_TAG_MAP, .time = 1, .pid = getpid() } };
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[4096], path[4096];
	unsigned long long end;

	while (fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "%llx-%llx r-xp %llx %*s %llu %[^\n]", &map.head.site, &end,
			   &map.offset, &map.inode, path) != 5)
			continue;
		map.length = end - map.head.site;
		pmc__record_with_text(&buffer, &map.head, path);
		publish(put(ring->head, &buffer.record));
	}
}

static __attribute__((noipa)) void take(struct pair *pair, char *top, unsigned int depth)
{
	static const int order[PMC_NR_REGISTERS] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};
	struct pmc_record_snapshot *snapshot = (void *)&pair->snapshot;
	volatile char frame[256] = {};
	static ucontext_t context;
	char *stack;

	if (depth) {
		take(pair, top, depth - 1);
		frame[0]++;
		return;
	}
	getcontext(&context);
	for (int i = 0; i < PMC_NR_REGISTERS; i++)
		snapshot->registers[i] = context.uc_mcontext.gregs[order[i]];
	stack = (char *)(uintptr_t)snapshot->registers[PMC_REGISTER_SP];
	memcpy(snapshot->words, stack, top - stack);
	snapshot->head = (struct pmc_record){ .tag = PMC_TAG_SNAPSHOT, .site = (uintptr_t)stack,
					      .size = sizeof(*snapshot) + top - stack };
	pair->sample.head = (struct pmc_record){
		.tag = PMC_TAG_SAMPLE, .size = sizeof(pair->sample), .time = 2, .pid = getpid(),
		.site = snapshot->registers[PMC_REGISTER_IP],
	};
	pair->sample.periods = 1;
}

static void produce(char *top)
{
	static struct pair pair;

	put_mappings();
	take(&pair, top, DEPTH);
	for (int i = 0; i < SAMPLES; i++) {
		while (unread(ring->head) > RING_SIZE - sizeof(pair))
			usleep(200);
		publish(put(put(ring->head, &pair.snapshot.record), &pair.sample.head));
	}
}

static bool report(int number, const char *what, double bytes, double seconds)
{
	bool passed = bytes / seconds >= LEAST_RATE;

	printf("%sok %d %s # %.0f MB in %.3f s, %.0f MB a second\n", passed ? "" : "not ", number,
	       what, bytes / 1e6, seconds, bytes / 1e6 / seconds);
	return passed;
}

int main(int argc, char **argv)
{
	static struct recording recording = {
		.sampler.how = { .call_graph = CALL_GRAPH_DWARF, .rate = 1 },
		.sampler.event = "none",
	};
	struct pmc_rings *rings = calloc(1, sizeof(*rings) + sizeof(*rings->reported));
	const uint64_t *whole = &recording.summary.chains.samples[PMC_CHAIN_WHOLE];
	bool passed;

	ring = mmap(NULL, mapped_size(1, RING_SIZE), PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (!rings || ring == MAP_FAILED || pipe2(wake, O_NONBLOCK))
		err(1, "cannot make a ring");
	*rings = (struct pmc_rings){ (char *)ring, RING_SIZE, .nr_rings = 1 };
	recording.sampler.rings = rings;
	recording_start(&recording);
	if (!fork()) {
		produce((char *)argv);
		_exit(0);
	}
	close(wake[1]);
	recording_run(&recording, &(struct command){}, "/dev/null");

	puts("1..3");
	passed = report(1, "draining", drained_bytes, drained_at);
	passed &= report(2, "unwinding_and_naming", drained_bytes, cpu_seconds() - drained_at);
	printf("%sok 3 all_chains_are_whole\n", *whole == SAMPLES ? "" : "not ");
	return !passed || *whole != SAMPLES;
}
