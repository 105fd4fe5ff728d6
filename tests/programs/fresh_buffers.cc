// SPDX-License-Identifier: MIT
// fresh_buffers [reuse|keep]: reads each document into a new buffer, which the kernel must zero.
// With "reuse" one buffer serves all; with "keep" every document stays in memory.
#include <fstream>
#include <sys/prctl.h>
#include <vector>

#include "keep.h"
#include "mode.h"

namespace store
{

const size_t document_size = 34 << 20;
const int documents = 5;

KEEP_FUNCTION void read_document(std::vector<char> &text)
{
	std::ifstream("/dev/zero").read(text.data(), text.size());
}

KEEP_FUNCTION void serve_each()
{
	for (int i = 0; i < documents; i++) {
		std::vector<char> text(document_size); // @fresh
		read_document(text);
	}
}

KEEP_FUNCTION void serve_reusing()
{
	std::vector<char> text(document_size);

	for (int i = 0; i < documents; i++)
		read_document(text);
}

KEEP_FUNCTION void load_all()
{
	std::vector<std::vector<char>> texts(documents);

	for (auto &text : texts) {
		text.resize(document_size);
		read_document(text);
	}
}

KEEP_FUNCTION void reserve_cache()
{
	std::vector<char> cache;

	cache.reserve(512 << 20);
	KEEP(cache.data());
}

} // namespace store

int main(int argc, char **argv)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); // Huge pages would hide the count of faults.
	if (MODE_IS("reuse"))
		store::serve_reusing();
	else if (MODE_IS("keep"))
		store::load_all();
	else
		store::serve_each();
	store::reserve_cache();
}
