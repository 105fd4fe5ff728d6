/* SPDX-License-Identifier: MIT */
/* The recorded program: starting it as it would start alone, and seeing it end. */
#ifndef MC_RECORD_TARGET_PROGRAM_H
#define MC_RECORD_TARGET_PROGRAM_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

/* As env(1) and timeout(1) have them. */
#define MC_EXIT_OWN_FAILURE 125
#define MC_EXIT_CANNOT_RUN 126
#define MC_EXIT_NOT_FOUND 127

struct mc_program {
	pid_t pid;	     /* 0 before its fork and after its end */
	int status;	     /* what it exited with, or -N after signal N */
	struct rusage usage; /* times and faults, with those of the orphans that we adopted */

	int exec_socket; /* holds the child before its exec, and brings back its errno */
	const char *name;
	char *link_folder; /* gives the preload a path that LD_PRELOAD can hold */
	GArray *inherited_fds;
	GArray *helpers; /* children of ours that aren't the program's; NULL if we adopt none */
	struct sigaction inherited_sigchld, inherited_sigpipe;
};

/* Notes what the program must inherit. Call it before opening or forking anything. */
void mc_program_init(struct mc_program *program);

/* Forks a child that waits before its exec. From here on, signals are passed to it. */
bool mc_program_fork(struct mc_program *program, char **command, char **envp, bool per_call,
		     GError **error);

/* Lets it exec. With adopt, its orphans become our children. On failure, status is set. */
bool mc_program_release(struct mc_program *program, bool adopt, GError **error);

/* Closes our copies, so that the program's peers see it close its own. Spares standard error. */
void mc_program_drop_descriptors(const struct mc_program *program);

/* Reaps what has ended, and stops with the program. Returns whether the program is still there. */
bool mc_program_poll(struct mc_program *program);

bool mc_program_has_orphans(struct mc_program *program);

/* Its exit status, or -N after signal N. */
int mc_status_of(int wait_status);

/* Ends a child that was never released. */
void mc_program_clear(struct mc_program *program);

/* Gives LD_PRELOAD its name back. Takes and returns as g_environ_setenv(). */
char **mc_users_preload_restore(char **envp);

/* Makes signals and job control act on the program as if memcaller weren't between. */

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

#endif /* MC_RECORD_TARGET_PROGRAM_H */
