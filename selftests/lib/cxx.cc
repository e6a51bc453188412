// SPDX-License-Identifier: GPL-2.0-only
/* libpmc.hpp. This prints what it finds, and cli/languages.sh judges that. */
#include <iostream>
#include <libpmc.hpp>
#include <string_view>

static void loop(uint64_t turns)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns) : : "cc", "memory");
}

static void measure()
{
	pmc::set set("instructions,branches");
	pmc::counts net = pmc::measure(set, [] { asm volatile(".rept 37; nop; .endr"); });
	uint64_t turns = 0;

	std::cout << "no-ops " << net[0] << ' ' << net[1] << ' ' << net.exact << '\n';
	std::cout << "set-up " << pmc::measure_with(set, [&] { loop(turns); },
						    [&] { turns += 100; }, 5)[1].least << '\n';

	/* Nothing uses this sum, whose terms the compiler cannot know. */
	std::vector<int> numbers(turns, 1);
	std::cout << "result " << pmc::measure("instructions", [&] {
		int sum = 0;

		for (int number : numbers)
			sum += number;
		return sum;
	})[0] << '\n';
}

static void read_around_a_loop()
{
	pmc::set set(pmc_open_confined("branches"));

	set.start();
	pmc::counts before = set.read();
	loop(100000);
	pmc::counts growth = set.read() - before;

	std::cout << set.name(0) << ' ' << growth[0] << '\n';
}

static void fail()
{
	try {
		pmc::set set("cycles,instuctions");
	} catch (const pmc::error &error) {
		std::cout << "error " << error.number() << ' ' << pmc_reason_name(error.reason())
			  << ' ' << error.what() << '\n';
	}
	try {
		pmc::measure("instructions", [] { throw 42; });
	} catch (int thrown) {
		std::cout << "thrown " << thrown << '\n';
	}
}

static void mark()
{
	pmc::region outer("outer");
	pmc::region_stack stack;

	try {
		pmc::region thrown(std::string(300, 'x'));

		throw 0;
	} catch (int) {
		pmc::region caught(std::string_view("caught, and more", 6));
	}
	pmc::region_stack::scope on_stack(stack);
	pmc::region apart("apart");
}

int main()
{
	measure();
	read_around_a_loop();
	fail();
	mark();
}
