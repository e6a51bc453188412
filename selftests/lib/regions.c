// SPDX-License-Identifier: GPL-2.0-only
/* Named regions. Each test collects its own, in a process that has met no marker yet. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "regions.h"

#define PAIR_BUDGET	300
#define IDLE_BUDGET	16
#define NR_CALLS	5

static void *nest(void *unused)
{
	for (int i = 0; i < NR_CALLS; i++) {
		check(!pmc_region_begin("outer"));
		loop(TURNS);
		marked_loop("first", 2 * TURNS);
		check(!pmc_region_begin("second"));
		marked_loop("first", 3 * TURNS);
		check(!pmc_region_end("second"));
		check(!pmc_region_end("outer"));
	}
	return NULL;
}

static void expect_nest(struct __test_metadata *_metadata, struct pmc_region_list *list,
			size_t first, uint64_t calls)
{
	EXPECT_REGION(list, first, "outer", 0, calls);
	EXPECT_TURNS(list, first, 6 * calls * TURNS, calls * TURNS);
	EXPECT_REGION(list, first + 1, "first", 1, calls);
	EXPECT_TURNS(list, first + 1, 2 * calls * TURNS, 2 * calls * TURNS);
	EXPECT_REGION(list, first + 2, "second", 1, calls);
	EXPECT_TURNS(list, first + 2, 3 * calls * TURNS, 0);
	EXPECT_REGION(list, first + 3, "first", 2, calls);
	EXPECT_TURNS(list, first + 3, 3 * calls * TURNS, 3 * calls * TURNS);
}

TEST(nested_regions_in_threads_that_have_exited)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	struct pmc_region_list *list;

	in_threads(NR_THREADS, nest, NULL);
	list = tree_of(regions);
	expect_nest(_metadata, list, 0, NR_THREADS * NR_CALLS);
	EXPECT_EQ(NR_THREADS, pmc_region_list_get(list, 0)->threads);
	EXPECT_EQ(NULL, pmc_region_list_get(list, 4));

	list = given(pmc_regions_read(regions, PMC_REGIONS_PER_THREAD));
	for (int i = 0; i < NR_THREADS; i++) {
		expect_nest(_metadata, list, 4 * i, NR_CALLS);
		EXPECT_EQ(getpid(), pmc_region_list_get(list, 4 * i + 3)->pid);
	}
	EXPECT_NE(pmc_region_list_get(list, 0)->tid, pmc_region_list_get(list, 4)->tid);
	wait_until(!driver_stat("sets"));
}

TEST(the_same_by_ioctl_beside_events_that_have_no_value)
{
	struct pmc_regions *regions =
		collect("instructions,branches,dTLB-prefetches,app:x,task-clock");
	struct pmc_region_list *list;

	nest(NULL);
	list = tree_of(regions);
	expect_nest(_metadata, list, 0, NR_CALLS);
	EXPECT_EQ(PMC_STATUS_NOT_SUPPORTED, pmc_region_list_reading(list, 0, 2)->status);
	EXPECT_EQ(PMC_MARK_NOT_SUPPORTED, pmc_region_list_reading(list, 0, 2)->marks);
	EXPECT_EQ(PMC_NO_VALUE, pmc_region_list_reading(list, 0, 2)->self);
	EXPECT_EQ(PMC_REASON_PER_PROCESS, pmc_region_list_reading(list, 0, 3)->reason);
	EXPECT_EQ(PMC_NO_VALUE, pmc_region_list_reading(list, 0, 3)->inclusive);
	EXPECT_BETWEEN(1, pmc_region_list_reading(list, 0, 4)->inclusive - 1,
		       pmc_region_list_reading(list, 0, 4)->self);
}

/* The child reuses its descriptors as a daemon would, and is killed before it can exit. */
TEST(a_child_has_a_tree_of_its_own_and_may_end_what_it_inherited)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	struct pmc_region_list *list;
	const char *message;
	int status;
	pid_t child;

	marked_loop("work", TURNS);
	must(pmc_region_begin("forking"));
	child = fork_child();
	if (!child) {
		int file;

		closefrom(STDERR_FILENO + 1);
		for (int i = 0; i < 8; i++)
			file = must(dup(STDERR_FILENO));
		marked_loop("work", 2 * TURNS);
		while (file > STDERR_FILENO)
			check(!fcntl(file--, F_GETFD));
		must(pmc_region_end("forking"));
		raise(SIGKILL);
	}
	waitpid(child, &status, 0);
	EXPECT_EQ(SIGKILL, status);
	must(pmc_region_end("forking"));
	list = tree_of(regions);
	EXPECT_REGION(list, 0, "work", 0, 2);
	EXPECT_TURNS(list, 0, 3 * TURNS, 3 * TURNS);
	EXPECT_REGION(list, 1, "forking", 0, 1);
	EXPECT_EQ(NULL, pmc_region_list_get(list, 2));
	EXPECT_EQ(0, pmc_region_list_errors(list, &message));
}

TEST(names_are_told_apart_by_their_bytes)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	struct pmc_region_list *list;
	char name[16];

	for (int i = 0; i < 2 * 1000; i++) {
		snprintf(name, sizeof(name), "r%d", i % 1000);
		marked_loop(name, 1);
	}
	marked_loop("r999", 1);
	list = tree_of(regions);
	EXPECT_REGION(list, 0, "r0", 0, 2);
	EXPECT_REGION(list, 999, "r999", 0, 3);
	EXPECT_EQ(NULL, pmc_region_list_get(list, 1000));
}

/* Each is the start of the next, and ends in a byte that a slot could have as its kind. */
TEST(long_names_are_kept_whole)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	char name[PMC_REGION_NAME_SIZE] = "";
	struct pmc_region_list *list;
	size_t nr_names = 500;

	for (size_t i = 0; i < 2 * nr_names; i++) {
		memset(name, 0, sizeof(name));
		memset(name, 1, i % nr_names + 1);
		marked_loop(name, 1);
	}
	memset(name, 1, sizeof(name) - 1);
	marked_loop(name, TURNS);
	list = tree_of(regions);
	for (size_t i = 0; i < nr_names; i++)
		EXPECT_REGION(list, i, name + sizeof(name) - 2 - i, 0, 2);
	EXPECT_REGION(list, nr_names, name, 0, 1);
	EXPECT_TURNS(list, nr_names, TURNS, TURNS);
	EXPECT_EQ(NULL, pmc_region_list_get(list, nr_names + 1));
}

TEST(a_wrong_end_names_the_region_and_changes_nothing)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	struct pmc_region_list *list;
	const char *first;

	EXPECT_FAILURE(pmc_region_end("early"), EINVAL, PMC_REASON_UNBALANCED, "'early'");
	EXPECT_EQ(-1, pmc_region_end("lib_regions"));
	must(pmc_region_begin("open"));
	EXPECT_FAILURE(pmc_region_end("other"), EINVAL, PMC_REASON_UNBALANCED,
		       "'other': 'open' is the open one");
	EXPECT_EQ(-1, pmc_region_end(NULL));
	EXPECT_EQ(0, pmc_region_end("open"));
	list = tree_of(regions);
	EXPECT_REGION(list, 0, "open", 0, 1);
	EXPECT_EQ(4, pmc_region_list_errors(list, &first));
	EXPECT_NE(NULL, strstr(first, "'early'"));
}

TEST(a_region_that_never_ends_is_labelled)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	const struct pmc_region_count *count;
	struct pmc_region_list *list;

	must(pmc_region_begin("never"));
	marked_loop("twice", TURNS);
	must(pmc_region_begin("twice"));
	list = tree_of(regions);
	EXPECT_EQ(1, pmc_region_list_get(list, 0)->unfinished);
	count = pmc_region_list_reading(list, 0, 0);
	EXPECT_EQ(PMC_STATUS_NOT_COUNTED, count->status);
	EXPECT_EQ(PMC_NO_VALUE, count->inclusive);
	count = pmc_region_list_reading(list, 1, 0);
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, count->status);
	EXPECT_EQ(PMC_REASON_UNBALANCED, count->reason);
	EXPECT_NEAR(2 * TURNS, count->inclusive, 1);
}

TEST(a_region_has_the_marks_of_its_thread_and_its_own)
{
	struct pmc_regions *regions = collect("task-clock");
	const struct pmc_region_count *count;
	int fd = next_descriptor();

	marked_loop("work", TURNS);
	must(pmc_region_begin("work"));
	/* With the thread's set closed, the next marker cannot read it. */
	must(close(fd));
	marked_loop("inner", 1);
	count = pmc_region_list_reading(tree_of(regions), 0, 0);
	EXPECT_EQ(PMC_STATUS_INVALID, count->status);
	EXPECT_EQ(PMC_REASON_SYSTEM, count->reason);
	EXPECT_EQ(PMC_MARK_INVALID | PMC_MARK_INCOMPLETE, count->marks);
}

/* libpmc 1.0 has a thread's first status and reason in these words, and no marks. */
#define FIRST_STATUS_WORD	((11840 + 104) / 8)
#define FIRST_REASON_WORD	(FIRST_STATUS_WORD + 1)

TEST(the_shared_memory_has_statuses_where_the_first_release_does)
{
	struct pmc_regions *regions = collect("task-clock");
	int arena = must(open(pmc_regions_address(regions), O_RDWR)), fd = next_descriptor();
	uint64_t *words = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED, arena, 0);
	const struct pmc_region_count *count;

	ASSERT_NE(MAP_FAILED, words);
	marked_loop("work", 1);
	words[FIRST_STATUS_WORD] = PMC_STATUS_PARTIAL;
	words[FIRST_REASON_WORD] = PMC_REASON_OTHER_CORE_TYPE;
	count = pmc_region_list_reading(tree_of(regions), 0, 0);
	EXPECT_EQ(PMC_REASON_OTHER_CORE_TYPE, count->reason);
	EXPECT_EQ(PMC_MARK_PARTIAL, count->marks);

	words[FIRST_REASON_WORD] |= (uint64_t)PMC_MARK_PARTIAL << 32;
	must(close(fd));
	marked_loop("work", 1);
	EXPECT_EQ(PMC_STATUS_INVALID, words[FIRST_STATUS_WORD]);
	EXPECT_EQ(PMC_REASON_SYSTEM, (uint32_t)words[FIRST_REASON_WORD]);
	EXPECT_EQ(PMC_MARK_PARTIAL | PMC_MARK_INVALID,
		  pmc_region_list_reading(tree_of(regions), 0, 0)->marks);
}

TEST(a_failed_begin_keeps_the_ends_in_step)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	int depth = PMC_REGION_MAX_DEPTH + 3;
	char name[PMC_REGION_NAME_SIZE + 1] = "";
	struct pmc_region_list *list;

	memset(name, 'x', PMC_REGION_NAME_SIZE);
	EXPECT_FAILURE(pmc_region_begin(name), EINVAL, PMC_REASON_BAD_NAME, "1 to 4095 bytes");
	EXPECT_EQ(-1, pmc_region_end(name));
	for (int i = 0; i < depth; i++)
		EXPECT_EQ(i < PMC_REGION_MAX_DEPTH ? 0 : -1, pmc_region_begin(name + 1));
	for (int i = depth; i--;)
		EXPECT_EQ(i < PMC_REGION_MAX_DEPTH ? 0 : -1, pmc_region_end(name + 1));
	list = tree_of(regions);
	EXPECT_REGION(list, 0, name + 1, 0, 1);
	EXPECT_REGION(list, PMC_REGION_MAX_DEPTH - 1, name + 1, PMC_REGION_MAX_DEPTH - 1, 1);
	EXPECT_EQ(NULL, pmc_region_list_get(list, PMC_REGION_MAX_DEPTH));
}

TEST(a_thread_that_cannot_count_makes_the_others_incomplete)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	struct pmc_region_list *list;
	const char *first;

	marked_loop("work", TURNS);
	IN_CHILD {
		must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){}));
		EXPECT_FAILURE(pmc_region_begin("work"), EMFILE, PMC_REASON_SYSTEM, "ulimit");
		EXPECT_FAILURE(pmc_region_end("work"), EMFILE, PMC_REASON_SYSTEM, "ulimit");
	}
	list = tree_of(regions);
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, pmc_region_list_reading(list, 0, 0)->status);
	EXPECT_EQ(1, pmc_region_list_errors(list, &first));
}

TEST(a_set_that_took_the_descriptors_number_is_neither_read_nor_closed)
{
	struct pmc_regions *regions = collect("task-clock");
	int fd = next_descriptor();

	marked_loop("work", 1);
	must(close(fd));
	ASSERT_EQ(fd, pmc_get_fd(started("task-clock")));
	marked_loop("work", 1);
	EXPECT_EQ(PMC_STATUS_INVALID, pmc_region_list_reading(tree_of(regions), 0, 0)->status);
	IN_CHILD {
		marked_loop("work", 1);
		EXPECT_LT(fd + 1, next_descriptor());
	}
}

#define FILE_LIMIT	32
#define NR_CROWDED	40

static void *mark_and_wait(void *barrier)
{
	pmc_region_begin("work");
	pmc_region_end("work");
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	return NULL;
}

/* Run more threads in regions than there may be descriptors. Returns how many stayed free. */
static int crowd(void)
{
	pthread_t threads[NR_CROWDED];
	pthread_barrier_t barrier;
	int nr_free = 0;

	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ FILE_LIMIT, FILE_LIMIT }));
	pthread_barrier_init(&barrier, NULL, NR_CROWDED + 1);
	for (int i = 0; i < NR_CROWDED; i++)
		threads[i] = start_thread(mark_and_wait, &barrier);
	pthread_barrier_wait(&barrier);
	for (int fd = 0; fd < FILE_LIMIT; fd++)
		nr_free += fcntl(fd, F_GETFD) < 0;
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < NR_CROWDED; i++)
		join_thread(threads[i]);
	return nr_free;
}

TEST(threads_that_use_rdpmc_count_without_descriptors)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	int half = (FILE_LIMIT - next_descriptor()) / 2;

	EXPECT_LE(half, crowd());
	EXPECT_REGION(tree_of(regions), 0, "work", 0, NR_CROWDED);
	EXPECT_EQ(PMC_STATUS_EXACT, pmc_region_list_reading(tree_of(regions), 0, 0)->status);
}

TEST(other_threads_leave_the_program_half_its_descriptors)
{
	struct pmc_regions *regions = collect("task-clock");
	int nr_free = FILE_LIMIT - next_descriptor();
	const char *first;

	/* The second round has the descriptors that the first gave back. */
	for (int round = 1; round <= 2; round++) {
		EXPECT_EQ(nr_free - nr_free / 2, crowd());
		EXPECT_REGION(tree_of(regions), 0, "work", 0, round * (nr_free / 2));
	}
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, pmc_region_list_reading(tree_of(regions), 0, 0)->status);
	pmc_region_list_errors(tree_of(regions), &first);
	EXPECT_NE(NULL, strstr(first, "limit of 32"));
}

TEST(no_room_for_the_shared_memory_is_not_a_stale_address)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);

	/* The collector's own mapping takes 256 MiB of this. */
	IN_CHILD {
		must(setrlimit(RLIMIT_AS, &(struct rlimit){ 400 << 20, 400 << 20 }));
		EXPECT_FAILURE(pmc_region_begin("work"), ENOMEM, PMC_REASON_NO_MEMORY, "256 MiB");
	}
	marked_loop("work", 1);
	EXPECT_EQ(PMC_REASON_NO_MEMORY, pmc_region_list_reading(tree_of(regions), 0, 0)->reason);
}

TEST(a_stale_address_is_an_error_and_opens_nothing)
{
	must(setenv(PMC_REGIONS_VARIABLE, "/proc/self/fd/1", true));
	EXPECT_FAILURE(pmc_region_begin("work"), ENOENT, PMC_REASON_SYSTEM, "unset PMC_REGIONS");
}

TEST(markers_keep_their_budget)
{
	/* glibc's strcmp() is slower for a string in the last 15 bytes of a cache line. */
	static const char name[] __attribute__((__aligned__(64))) = "parse";
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	uint64_t cost, inside;

	NEED_TEST_MACHINE();
	pin(0, 0);
	cost = INSTRUCTIONS_OF(pmc_region_begin(name); pmc_region_end(name));
	inside = pmc_region_list_reading(tree_of(regions), 0, 0)->inclusive / TRIES;
	TH_LOG("begin and end with four events: %lu instructions, %lu inside", cost, inside);
	EXPECT_GE(PAIR_BUDGET, cost);
	EXPECT_EQ(0, LEAST_COST(MODEL_KERNEL_ENTRIES,
				pmc_region_begin(name); pmc_region_end(name)));
}

static void *mark_then_reuse(void *fd)
{
	marked_loop("parse", 1);
	must(dup2(must(open("/dev/zero", O_RDONLY)), *(int *)fd));
	return NULL;
}

TEST(a_threads_exit_spares_the_file_that_took_its_descriptors_number)
{
	char byte;
	int fd;

	collect("instructions");
	fd = next_descriptor();
	in_threads(1, mark_then_reuse, &fd);
	EXPECT_EQ(1, read(fd, &byte, 1));
	wait_until(!driver_stat("sets"));
}

TEST(idle_markers_cost_next_to_nothing_and_open_no_set)
{
	uint64_t cost;

	NEED_TEST_MACHINE();
	pin(0, 0);
	marked_loop("parse", 1);
	cost = INSTRUCTIONS_OF(pmc_region_begin("parse"); pmc_region_end("parse"));
	TH_LOG("idle begin and end: %lu instructions", cost);
	EXPECT_GE(IDLE_BUDGET, cost);
	wait_until(!driver_stat("sets"));
}

TEST_HARNESS_MAIN
