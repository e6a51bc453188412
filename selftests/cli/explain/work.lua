-- SPDX-License-Identifier: GPL-2.0-only
-- A mixture of tables, strings, sorting and calls.
local function fibonacci(n)
	return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

for round = 1, 30 do
	local sparse, words, seen = {}, {}, 0

	for i = 1, 240 do
		sparse[i * i * 7919 + round] = i
	end
	for i = 1, 120 do
		words[i] = string.format("word %d of round %d", i * 37 % 101, round)
	end
	for i = 1, 1500 do
		seen = seen + (sparse[i * i * 7919 + round] or 0)
	end
	table.sort(words)
	for word in table.concat(words, " "):upper():gmatch("%w+") do
		seen = seen + #word
	end
	fibonacci(13)
end
