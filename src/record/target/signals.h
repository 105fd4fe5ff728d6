/* SPDX-License-Identifier: MIT */
/* Makes signals and job control act on the program as if memcaller weren't between. */
#ifndef MC_RECORD_TARGET_SIGNALS_H
#define MC_RECORD_TARGET_SIGNALS_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Call with every signal blocked. Returns false, with errno, if the system is out of resources. */
bool mc_signals_forward_to(pid_t program);

/* Becomes readable when a child has changed, or a signal came after the program's end. */
int mc_signals_fd(void);

/* Stops this process as the program has stopped. Returns once either has been continued. */
void mc_signals_stop_too(int number);

/* Call before reaping the program, so that nothing is sent to a pid that was reused. */
void mc_signals_program_ended(void);

/* The signal that has asked us to end since then, or 0. */
int mc_signals_interrupted(void);

/* Gives signals their inherited meaning again. */
void mc_signals_restore(void);

/* If this child sent the signal, it was meant for our parent: sends it on, and returns true. */
bool mc_signals_pass_up(const siginfo_t *info, pid_t child);

/* Ends this process by the signal, with no core dump. */
G_NORETURN void mc_signals_die_by(int number);

#endif /* MC_RECORD_TARGET_SIGNALS_H */
