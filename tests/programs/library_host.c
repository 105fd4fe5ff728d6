/* SPDX-License-Identifier: MIT */
/* library_host keep|close LIBRARY...: a C program that loads each library through its RUNPATH. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);

		if (!library) {
			puts(dlerror());
			return 1;
		}
		((void (*)(void))dlsym(library, "run_out_of_memory"))();
		if (!strcmp(argv[1], "close"))
			dlclose(library);
	}
	return 0;
}
