/* SPDX-License-Identifier: MIT */
/* Holds the end of what a program writes to the terminal, while the screen is ours. */
#ifndef MC_CLI_HELD_OUTPUT_H
#define MC_CLI_HELD_OUTPUT_H

#include <stdbool.h>

struct mc_held_output {
	int input; /* for the program to write to; the caller closes it */
	int requests;
};

/* Sets errno if it fails. */
bool mc_held_output_start(struct mc_held_output *held, int terminal);

/* Returns once all that was written so far is on the terminal. Nothing more is held back. */
void mc_held_output_release(const struct mc_held_output *held);

#endif /* MC_CLI_HELD_OUTPUT_H */
