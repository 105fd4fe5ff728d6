/* SPDX-License-Identifier: MIT */
/*
 * lttng-relayd serves anyone who connects, and has only TCP ports. So ours runs with a library
 * preloaded, the gate, which turns away other users' connections.
 */
#ifndef MC_RECORD_SESSION_GATE_H
#define MC_RECORD_SESSION_GATE_H

#define MC_GATE_LIBRARY "libmemcaller-gate.so"

/* Numbers: a descriptor of /proc/net/tcp, then each uid to admit, as that table shows it. */
#define MC_GATE_VARIABLE "MEMCALLER_GATE"

#endif /* MC_RECORD_SESSION_GATE_H */
