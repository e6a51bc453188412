// SPDX-License-Identifier: GPL-2.0-only
/* Operations on mappings. Another thread may change one at any moment, so any access may fault. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "fuzz.h"

#define READ_WRITE	(PROT_READ | PROT_WRITE)

static __thread sigjmp_buf *after_fault;

/* 1: dec %rdi; jnz 1b; ret */
static const uint8_t loop_code[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
static int code_file;

static void leave_fault(int number)
{
	expect(after_fault, "signal %d", number);
	siglongjmp(*after_fault, 1);
}

static void may_fault(void (*access)(void))
{
	sigjmp_buf here;

	after_fault = &here;
	if (!sigsetjmp(here, 0))
		access();
	after_fault = NULL;
}

void prepare_memory(void)
{
	struct sigaction action = { .sa_handler = leave_fault, .sa_flags = SA_NODEFER };

	must(sigaction(SIGSEGV, &action, NULL));
	must(sigaction(SIGBUS, &action, NULL));
	code_file = must(memfd_create("code", MFD_CLOEXEC));
	must(write(code_file, loop_code, sizeof(loop_code)));
}

void *some_area(void)
{
	return (void *)AREAS + below(NR_AREAS) * AREA_SIZE;
}

static void *some_page(void)
{
	return some_area() + (one_in(3) ? below(8) * PAGE_BYTES : 0);
}

static size_t some_length(void)
{
	return (1 + (one_in(2) ? below(8) : 0)) * PAGE_BYTES;
}

size_t rings_length(uint32_t ring_size)
{
	return shared->nr_cpus * (PMC_RING_DATA + ring_size);
}

void map_area(int fd, off_t offset, size_t length)
{
	int protection = offset == PMC_MMAP_PAGE ? PROT_READ : READ_WRITE;
	int flags = (one_in(20) ? MAP_PRIVATE : MAP_SHARED) | sometimes(10, MAP_POPULATE) |
		    sometimes(20, MAP_LOCKED);

	mmap(some_area(), length, one_in(10) ? below(8) : protection, flags | MAP_FIXED, fd,
	     offset);
}

void op_map(int fd)
{
	off_t offset =
		ONE_OF(off_t, PMC_MMAP_PAGE, PMC_MMAP_APP, PMC_MMAP_APP_LOSS, PMC_MMAP_RINGS);
	size_t length = offset == PMC_MMAP_RINGS ? rings_length(PMC_MIN_RING_SIZE << below(2)) :
						   PAGE_BYTES;

	map_area(fd, offset + sometimes(20, PAGE_BYTES), one_in(20) ? some_length() : length);
}

void op_unmap(int fd)
{
	must(munmap(some_page(), one_in(2) ? AREA_SIZE / 2 : some_length()));
}

void op_remap(int fd)
{
	size_t length = some_length();

	mremap(some_page(), one_in(10) ? 0 : length, one_in(4) ? some_length() : length,
	       MREMAP_MAYMOVE | MREMAP_FIXED | sometimes(10, MREMAP_DONTUNMAP), some_page());
}

void op_protect(int fd)
{
	mprotect(some_page(), some_length(), ONE_OF(int, PROT_NONE, PROT_READ, READ_WRITE));
}

void op_advise(int fd)
{
	madvise(some_page(), some_length(),
		ONE_OF(int, MADV_DONTNEED, MADV_DONTNEED, MADV_DOFORK, MADV_DODUMP, MADV_REMOVE,
		       MADV_WILLNEED, MADV_POPULATE_READ, MADV_POPULATE_WRITE));
}

/* Whatever is mapped there, treat it as a ring or as published counters. */
static void touch(void)
{
	struct pmc_ring *ring = some_area() +
				below(shared->nr_cpus) * (PMC_RING_DATA + PMC_MIN_RING_SIZE);
	uint64_t *words = some_page();

	switch (below(4)) {
	case 0:
		words[below(2) * PMC_APP_FIRST_CUSTOM + below(8)] += one_in(8) ? random_u64() : 1;
		break;
	case 1:
		ring->tail = ONE_OF(uint64_t, random_u64(), ring->head + 8,
				    ring->head - below(1 << 14));
		break;
	default:
		ring->tail = ring->head;
	}
}

void op_touch(int fd)
{
	may_fault(touch);
}

static void read_counter(void)
{
	const struct pmc_page *page = some_area();

	rdpmc(page->events[below(3)].index);
}

void op_rdpmc(int fd)
{
	may_fault(read_counter);
}

static void *some_code(void)
{
	return (void *)CODE + below(NR_CODE_PAGES) * PAGE_BYTES;
}

/* A sampler lists these mappings. At times there are enough for it to write only the changes. */
void op_change_code(int fd)
{
	int protection = PROT_READ | PROT_EXEC | sometimes(3, PROT_WRITE);

	if (one_in(3))
		must(munmap(some_code(), some_length()));
	else if (one_in(4))
		mprotect(some_code(), some_length(), one_in(2) ? protection : PROT_READ);
	else
		for (int i = one_in(16) ? NR_CODE_PAGES : 1; i; i--)
			mmap(some_code(), PAGE_BYTES, protection, MAP_PRIVATE | MAP_FIXED,
			     code_file, 0);
}

static void run_code(void)
{
	void (*loop)(unsigned long turns) = some_code();

	loop(1 + below(20000));
}

void op_run_code(int fd)
{
	may_fault(run_code);
}
