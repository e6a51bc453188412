// SPDX-License-Identifier: GPL-2.0-only
/* libpmc and the dynamic loader. This links libpmc.so lazily; plugin.so holds all of libpmc.a. */
#include <dlfcn.h>

#include "test.h"

/* Less than the dynamic loader takes to bind a symbol. */
#define LOOKUP_SLACK	300

#define IN_PLUGIN(plugin, function)	((typeof(function) *)given(dlsym(plugin, #function)))

static void *load_plugin(void)
{
	return given(dlopen("plugin.so", RTLD_LAZY));
}

TEST(the_first_region_counts_no_lookup_of_a_marker)
{
	struct pmc_regions *regions = collect("instructions");
	struct pmc_region_list *list;

	pmc_region_begin("first");
	pmc_region_end("first");
	list = given(pmc_regions_read(regions, 0));
	EXPECT_GT(LOOKUP_SLACK, pmc_region_list_reading(list, 0, 0)->inclusive);
}

TEST(the_first_read_counts_no_lookup)
{
	struct pmc_set *set = given(pmc_open("instructions"));
	uint64_t value;

	pmc_start(set);
	pmc_read(set, &value, 1);
	EXPECT_GT(LOOKUP_SLACK, value);
}

static void *fail_and_unload(void *unused)
{
	void *plugin = load_plugin();

	check(!IN_PLUGIN(plugin, pmc_clock_open)(0));
	check(strstr(IN_PLUGIN(plugin, pmc_error)(), "no clock 0"));
	check(!dlclose(plugin));
	check(!dlopen("plugin.so", RTLD_LAZY | RTLD_NOLOAD));
	return NULL;
}

TEST(a_plugin_that_had_an_error_leaves_no_destructor_and_no_key)
{
	pthread_key_t before, after;

	ASSERT_EQ(0, pthread_key_create(&before, NULL));
	pthread_key_delete(before);
	in_threads(1, fail_and_unload, NULL);
	ASSERT_EQ(0, pthread_key_create(&after, NULL));
	EXPECT_EQ(before, after);
}

static void *mark_and_unload(void *unused)
{
	void *plugin = load_plugin();

	must(IN_PLUGIN(plugin, pmc_region_begin)("work"));
	must(IN_PLUGIN(plugin, pmc_region_end)("work"));
	check(!dlclose(plugin));
	return NULL;
}

TEST(a_threads_set_is_closed_after_its_plugin)
{
	int fd;

	collect("instructions");
	fd = next_descriptor();
	in_threads(1, mark_and_unload, NULL);
	EXPECT_EQ(fd, next_descriptor());
}

TEST(a_reloaded_plugin_has_its_counters_still)
{
	for (int i = 0; i < 2; i++) {
		void *plugin = load_plugin();
		uint64_t *loads = IN_PLUGIN(plugin, pmc_publish)("loads", PMC_APP_SUM);

		ASSERT_NE(NULL, loads);
		EXPECT_EQ(i, (*loads)++);
		dlclose(plugin);
	}
}

TEST(a_second_copy_says_why_it_cannot_publish)
{
	void *plugin = load_plugin();

	given(IN_PLUGIN(plugin, pmc_publish)("first", PMC_APP_SUM));
	must(IN_PLUGIN(plugin, pmc_sites_enable)());
	EXPECT_FAILURE(!pmc_publish("second", PMC_APP_SUM), EEXIST, PMC_REASON_ALREADY_ATTACHED,
		       "another copy of libpmc");
	EXPECT_FAILURE(pmc_sites_enable(), EEXIST, PMC_REASON_ALREADY_ATTACHED, "libpmc.so");
}

TEST_HARNESS_MAIN
