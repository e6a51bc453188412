// SPDX-License-Identifier: MIT
/* Counters beside Google Benchmark's times: c++ -O2 google-benchmark.cc -lbenchmark -lpmc */
#include <algorithm>
#include <benchmark/benchmark.h>
#include <libpmc.hpp>
#include <numeric>
#include <vector>

/* The loop around the no-ops adds two instructions, one of them a branch. */
static void no_ops(benchmark::State &state)
{
	for (auto _ : pmc::counted(state, "instructions,branches"))
		asm volatile(".rept 37; nop; .endr");
}
BENCHMARK(no_ops);

/* A loop that has a name can leave its set-up out. */
static void sort_reversed(benchmark::State &state)
{
	std::vector<int> numbers(state.range(0));
	pmc::counted loop(state, "instructions,branches");

	for (auto _ : loop) {
		loop.pause();
		std::iota(numbers.rbegin(), numbers.rend(), 0);
		loop.resume();
		std::sort(numbers.begin(), numbers.end());
	}
}
BENCHMARK(sort_reversed)->Arg(100)->Arg(1000);

BENCHMARK_MAIN();
