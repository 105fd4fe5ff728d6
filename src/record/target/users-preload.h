/* SPDX-License-Identifier: MIT */
/* Keeps the user's LD_PRELOAD for the program, and out of memcaller and its daemons. */
#ifndef MC_RECORD_TARGET_USERS_PRELOAD_H
#define MC_RECORD_TARGET_USERS_PRELOAD_H

/* Gives LD_PRELOAD its name back. Takes and returns as g_environ_setenv(). */
char **mc_users_preload_restore(char **envp);

#endif /* MC_RECORD_TARGET_USERS_PRELOAD_H */
