// SPDX-License-Identifier: MIT
// Two instances of one template, which allocate on the same line.
#include "keep.h"

template <class T> KEEP_FUNCTION void make()
{
	T *made = new T[100];

	KEEP(made);
	delete[] made;
}

int main()
{
	make<char>();
	make<int>();
}
