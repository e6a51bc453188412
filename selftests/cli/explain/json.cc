// SPDX-License-Identifier: GPL-2.0-only
/* Has picojson read and write a document. */
#include <picojson.h>

int main(void)
{
	std::string text = "[";
	picojson::value document;

	for (int i = 0; i < 600; i++)
		text += "{\"the number of this record\": \"record number " + std::to_string(i) +
			"\", \"parts\": [true, null, \"a short one\", \"one that needs the heap\"]},";
	text += "null]";
	for (int round = 0; round < 6; round++) {
		if (!picojson::parse(document, text).empty())
			return 1;
		text = document.serialize();
	}
	return 0;
}
