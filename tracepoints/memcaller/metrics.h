/* SPDX-License-Identifier: MIT */
/*
 * What a row measures. This one table makes the fields of struct memcaller_totals and of its event,
 * the columns of a batch, the keys in JSON and the choices for --metric.
 *
 *	METRIC(ID, name, alias for --metric, title, unit, how rows combine, how it moves, kinds)
 *
 * A COUNTER only rises, and a span of time has its difference. A GAUGE is a level at one moment.
 */
#ifndef MEMCALLER_METRICS_H
#define MEMCALLER_METRICS_H

/* clang-format off */
#define MEMCALLER_METRICS(METRIC) \
	METRIC(CALLS, calls, NULL, "calls", COUNT, SUM, COUNTER, ALL) \
	METRIC(BYTES, bytes, NULL, "bytes", BYTES, SUM, COUNTER, SIZED) \
	METRIC(TIME_NS, time_ns, "time", "time", NS, SUM, COUNTER, TIMED) \
	METRIC(MAX_NS, max_ns, "max", "longest timed call", NS, MAX, COUNTER, CALLED) \
	METRIC(FAILED, failed, NULL, "failed calls", COUNT, SUM, COUNTER, FALLIBLE) \
	METRIC(LIVE_BYTES, live_bytes, "live", "bytes live at the end", BYTES, SUM, GAUGE, HEAP) \
	METRIC(LIVE_BLOCKS, live_blocks, NULL, "blocks live at the end", COUNT, SUM, GAUGE, HEAP) \
	METRIC(PEAK_BYTES, peak_bytes, "peak", "bytes at the peak", BYTES, SUM, GAUGE, HEAP) \
	METRIC(TEMPORARY, temporary, NULL, "temporary allocations", COUNT, SUM, COUNTER, HEAP) \
	METRIC(WEIGHT, weight, NULL, "latency", CYCLES, SUM, COUNTER, ACCESS) \
	METRIC(BYTES_ERROR, bytes_error, NULL, "error of bytes", BYTES, QUADRATURE, COUNTER, NONE) \
	METRIC(REPEATS, repeats, NULL, "repeated calls", COUNT, SUM, COUNTER, NONE)
/* clang-format on */

#endif /* MEMCALLER_METRICS_H */
