/* SPDX-License-Identifier: MIT */
/*
 * libpmc for C++17: sets and regions that end with their scope, the net counts of a
 * lambda, and counters for Google Benchmark. It needs only this header and -lpmc.
 *
 * A failure throws pmc::error; without exceptions, it prints the message and aborts.
 * Markers never do either: their collector reports what went wrong.
 */
#ifndef LIBPMC_HPP
#define LIBPMC_HPP

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "libpmc.h"

namespace pmc {

/* The calling thread's last failure in libpmc. what() is its pmc_error(). */
class error : public std::runtime_error {
public:
	explicit error(int number) : std::runtime_error(pmc_error()), number_(number) {}

	int number() const noexcept { return number_; }			/* its errno */
	unsigned int reason() const noexcept { return reason_; }	/* a PMC_REASON_* */
	int event() const noexcept { return event_; }			/* an index, or -1 */

private:
	int number_;
	unsigned int reason_ = pmc_error_reason();
	int event_ = pmc_error_event();
};

namespace detail {

[[noreturn]] inline void fail()
{
#ifdef __cpp_exceptions
	int number = errno;

	throw error(number);
#else
	std::fprintf(stderr, "libpmc: %s\n", pmc_error());
	std::abort();
#endif
}

inline int checked(int result)
{
	if (result < 0)
		fail();
	return result;
}

template <class Object, void (*release)(Object *)>
struct releaser {
	void operator()(Object *object) const noexcept { release(object); }
};

template <class Object, void (*release)(Object *)>
using owner = std::unique_ptr<Object, releaser<Object, release>>;

} /* namespace detail */

/* A value for each event of a set, or PMC_NO_VALUE. Making one allocates nothing. */
struct counts {
	uint64_t values[PMC_MAX_EVENTS];
	size_t size;
	bool exact;	/* otherwise pmc_read_full() says which are not, and why */

	uint64_t operator[](size_t event) const noexcept { return values[event]; }
	const uint64_t *begin() const noexcept { return values; }
	const uint64_t *end() const noexcept { return values + size; }
};

/* What a set counted between two reads; never below 0. */
inline counts operator-(const counts &after, const counts &before) noexcept
{
	counts growth{ {}, after.size, after.exact && before.exact };

	for (size_t i = 0; i < growth.size; i++) {
		if (after[i] == PMC_NO_VALUE || before[i] == PMC_NO_VALUE)
			growth.values[i] = PMC_NO_VALUE;
		else if (after[i] > before[i])
			growth.values[i] = after[i] - before[i];
	}
	return growth;
}

/* A set, which is closed with its scope. It is stopped at first. */
class set {
public:
	/* Counts the calling thread, as by pmc_open(). */
	explicit set(const std::string &events) : set(pmc_open(events.c_str())) {}

	/* Takes over what another function of libpmc has just returned, such as a failure. */
	explicit set(pmc_set *opened) : set_(opened)
	{
		if (!opened)
			detail::fail();
		size_ = pmc_events_count(pmc_get_events(opened));
	}

	pmc_set *get() const noexcept { return set_.get(); }
	size_t size() const noexcept { return size_; }

	/* Null past the last event. */
	const char *name(size_t event) const noexcept
	{
		const pmc_event_info *info = pmc_events_get(pmc_get_events(get()), event);

		return info ? info->name : nullptr;
	}

	void start() { detail::checked(pmc_start(get())); }
	void stop() { detail::checked(pmc_stop(get())); }
	void reset() { detail::checked(pmc_reset(get())); }

	counts read() const
	{
		counts totals;

		totals.size = size_;
		totals.exact = !detail::checked(pmc_read(get(), totals.values, PMC_MAX_EVENTS));
		return totals;
	}

private:
	detail::owner<pmc_set, pmc_close> set_;
	size_t size_ = 0;
};

/*
 * A region that ends with its scope, as when an exception leaves that. It keeps a copy of a
 * string or a string_view, but only the address of a char *.
 */
template <class Name = const char *>
class region {
public:
	template <class Text>
	explicit region(Text &&name) : name_(std::forward<Text>(name))
	{
		pmc_region_begin(text());
	}

	~region() { pmc_region_end(text()); }
	region(const region &) = delete;
	region &operator=(const region &) = delete;

private:
	const char *text() const noexcept
	{
		if constexpr (std::is_pointer_v<Name>)
			return name_;
		else
			return name_.c_str();
	}

	Name name_;
};

template <class Text>
region(Text) -> region<std::conditional_t<std::is_pointer_v<Text>, const char *, std::string>>;

/* A coroutine's open regions; see pmc_region_stack_switch(). */
class region_stack {
public:
	region_stack() : stack_(pmc_region_stack_new())
	{
		if (!stack_)
			detail::fail();
	}

	pmc_region_stack *get() const noexcept { return stack_.get(); }

	/* Makes the thread use a stack until the end of the scope, and then the one that it had. */
	class scope {
	public:
		explicit scope(region_stack &stack) { pmc_region_stack_switch(stack.get()); }
		~scope() { pmc_region_stack_switch(previous_); }
		scope(const scope &) = delete;
		scope &operator=(const scope &) = delete;

	private:
		pmc_region_stack *previous_ = pmc_region_stack_current();
	};

private:
	detail::owner<pmc_region_stack, pmc_region_stack_free> stack_;
};

namespace detail {

/* The compiler has to compute a result, though nothing uses it. */
template <class Function>
inline void call_for_result(Function &function)
{
	if constexpr (std::is_void_v<decltype(function())>) {
		function();
	} else {
		auto &&result = function();

		if constexpr (std::is_scalar_v<std::remove_reference_t<decltype(result)>>)
			__asm__ __volatile__("" : : "r,m"(result));
		else
			__asm__ __volatile__("" : : "r"(std::addressof(result)) : "memory");
	}
}

/* Two callables behind C's callbacks. An exception must not pass through those, so it waits. */
template <class Function, class Setup>
struct job {
	Function function;
	Setup setup;
	std::exception_ptr thrown;

	template <auto member>
	static void call(void *argument) noexcept
	{
		job &self = *static_cast<job *>(argument);

#ifdef __cpp_exceptions
		try {
			call_for_result(self.*member);
		} catch (...) {
			self.keep_exception();
		}
#else
		call_for_result(self.*member);
#endif
	}

	[[gnu::noinline, gnu::cold]] void keep_exception() noexcept
	{
		if (!thrown)
			thrown = std::current_exception();
	}
};

struct no_setup {
	void operator()() const noexcept {}
};

} /* namespace detail */

/*
 * pmc_measure_with() for anything that can be called without arguments. The first exception
 * that either callable throws is thrown from here, after all the repeats.
 */
template <class Function, class Setup = detail::no_setup>
std::vector<pmc_measurement> measure_with(const set &events, Function function, Setup setup = {},
					  uint32_t repeats = 0, uint32_t flags = 0)
{
	using job = detail::job<Function, Setup>;
	job work{ std::move(function), std::move(setup), nullptr };
	pmc_measure_options options{};
	std::vector<pmc_measurement> results(events.size());

	options.repeats = repeats;
	options.flags = flags;
	options.setup = job::template call<&job::setup>;
	detail::checked(pmc_measure_with(events.get(), job::template call<&job::function>, &work,
					 &options, sizeof(options), results.data(), results.size(),
					 sizeof(pmc_measurement)));
	if (work.thrown)
		std::rethrow_exception(work.thrown);
	return results;
}

/* pmc_measure(), likewise: the least net count of each event in one call. */
template <class Function>
counts measure(const set &events, Function function)
{
	counts least{ {}, 0, true };

	for (const pmc_measurement &result : measure_with(events, std::move(function))) {
		least.values[least.size++] = result.least;
		least.exact = least.exact && result.status == PMC_STATUS_EXACT;
	}
	return least;
}

template <class Function>
counts measure(const std::string &events, Function function)
{
	return measure(set(events), std::move(function));
}

/*
 * Google Benchmark's loop, with a counter for each event's mean in an iteration:
 *
 *	for (auto _ : pmc::counted(state, "instructions,branches"))
 *
 * A counter that is not exact has its status after its name. If the events cannot be counted,
 * the benchmark is skipped with the reason. State is benchmark::State.
 */
template <class State>
class counted {
public:
	counted(State &state, const std::string &events)
		: state_(state), set_(pmc_open(events.c_str()))
	{
		ok(set_ ? pmc_start(set_.get()) : -1);
	}

	/* In place of the state's PauseTiming() and ResumeTiming(), which the counters ignore. */
	void pause()
	{
		ok(pmc_stop(set_.get()));
		state_.PauseTiming();
	}

	void resume()
	{
		state_.ResumeTiming();
		ok(pmc_start(set_.get()));
	}

	struct __attribute__((__unused__)) value {};
	struct sentinel {};

	struct iterator {
		counted *loop;
		uint64_t left;

		value operator*() const noexcept { return {}; }
		void operator++() noexcept { left--; }
		bool operator!=(sentinel) const
		{
			if (__builtin_expect(left != 0, 1))
				return true;
			loop->finish();
			return false;
		}
	};

	/* All iterations are one batch, so that the reads lie inside the state's own work. */
	iterator begin()
	{
		running_ = state_.KeepRunningBatch(state_.max_iterations) &&
			   ok(pmc_read(set_.get(), before_, PMC_MAX_EVENTS));
		return { this, running_ ? static_cast<uint64_t>(state_.max_iterations) : 0 };
	}

	sentinel end() const noexcept { return {}; }

private:
	bool ok(int result)
	{
		if (result < 0)
			state_.SkipWithError(pmc_error());
		return result >= 0;
	}

	void finish()
	{
		uint64_t after[PMC_MAX_EVENTS];
		pmc_reading readings[PMC_MAX_EVENTS];

		if (!running_ || !ok(pmc_read(set_.get(), after, PMC_MAX_EVENTS)))
			return;
		state_.KeepRunningBatch(state_.max_iterations);
		if (!ok(pmc_read_full(set_.get(), readings, PMC_MAX_EVENTS, sizeof(*readings))))
			return;
		for (size_t i = 0; i < pmc_events_count(pmc_get_events(set_.get())); i++)
			report(i, after[i], readings[i]);
	}

	void report(size_t event, uint64_t after, const pmc_reading &reading)
	{
		using counter = typename decltype(state_.counters)::mapped_type;
		std::string name = pmc_events_get(pmc_get_events(set_.get()), event)->name;
		uint64_t before = before_[event] == PMC_NO_VALUE ? 0 : before_[event];

		if (reading.status != PMC_STATUS_EXACT)
			name = name + " (" + pmc_status_name(reading.status) + ")";
		if (after == PMC_NO_VALUE)
			state_.SkipWithError((name + ": " + pmc_reason_text(reading.reason)).c_str());
		else
			state_.counters[name] = counter(static_cast<double>(after > before ?
									    after - before : 0),
							counter::kAvgIterations);
	}

	State &state_;
	detail::owner<pmc_set, pmc_close> set_;
	uint64_t before_[PMC_MAX_EVENTS] = {};
	bool running_ = false;
};

} /* namespace pmc */

#endif /* LIBPMC_HPP */
