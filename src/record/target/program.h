/* SPDX-License-Identifier: MIT */
/* The recorded program: starting it as it would start alone, and seeing it end. */
#ifndef MC_RECORD_TARGET_PROGRAM_H
#define MC_RECORD_TARGET_PROGRAM_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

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

#endif /* MC_RECORD_TARGET_PROGRAM_H */
