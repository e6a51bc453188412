// SPDX-License-Identifier: GPL-2.0-only
// Containers, strings, streams and exceptions: most of its time is in the C++ library's code.
#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#define PHASE	extern "C" __attribute__((noipa))

static std::vector<std::string> words;
static std::map<std::string, int> counts;

PHASE void make_words()
{
	for (unsigned int i = 0; i < 60000; i++) {
		std::ostringstream text;

		text << "a-word-that-needs-the-heap-" << i * 2654435761u % 9973;
		words.push_back(text.str());
	}
}

PHASE void count_words()
{
	for (const auto &word : words)
		counts[word]++;
}

PHASE void sort_words()
{
	std::stable_sort(words.begin(), words.end());
}

PHASE void throw_words()
{
	for (unsigned int i = 0; i < 2000; i++) {
		try {
			std::stoi(words[i]);
		} catch (const std::invalid_argument &) {
			counts[words[i]]--;
		}
	}
}

int main()
{
	make_words();
	count_words();
	sort_words();
	throw_words();
	return counts.empty();
}
