/* SPDX-License-Identifier: MIT */
/*
 * lttng-relayd serves anyone who connects, and has only TCP ports. So ours runs with a library
 * preloaded, which turns away other users' connections.
 */
#ifndef MC_RECORD_SESSION_PEER_FILTER_H
#define MC_RECORD_SESSION_PEER_FILTER_H

#define MC_PEER_FILTER_LIBRARY "libmemcaller-gate.so"

/* Numbers: a descriptor of /proc/net/tcp, then each uid to admit, as that table shows it. */
#define MC_PEER_FILTER_VARIABLE "MEMCALLER_PEER_FILTER"

#endif /* MC_RECORD_SESSION_PEER_FILTER_H */
