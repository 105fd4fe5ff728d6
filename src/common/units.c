// SPDX-License-Identifier: MIT
#include "common/units.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

struct mc_number mc_count(uint64_t count)
{
	struct mc_number number = { "" };
	char digits[24], *to = number.text;
	int length = g_snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return number;
}

static uint64_t to_tenths(double value)
{
	return (uint64_t)(CLAMP(value, 0, 1e17) * 10 + 0.5);
}

/* printf's %f would take its decimal point from the locale. */
static struct mc_number from_tenths(uint64_t tenths, bool decimal, const char *unit)
{
	struct mc_number number;

	if (decimal)
		g_snprintf(number.text, sizeof(number.text), "%" PRIu64 ".%u%s", tenths / 10,
			   (unsigned int)(tenths % 10), unit);
	else
		g_snprintf(number.text, sizeof(number.text), "%" PRIu64 "%s", tenths / 10, unit);
	return number;
}

static struct mc_number in_binary_units(uint64_t bytes, bool keep_zero)
{
	static const char *const units[] = { " B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB" };
	double value = bytes;
	size_t unit = 0;

	for (; to_tenths(value) >= 10240; unit++)
		value /= 1024;
	return from_tenths(to_tenths(value), unit && (keep_zero || to_tenths(value) % 10),
			   units[unit]);
}

struct mc_number mc_bytes(uint64_t bytes)
{
	return in_binary_units(bytes, true);
}

struct mc_number mc_size(uint64_t bytes)
{
	return in_binary_units(bytes, false);
}

struct mc_number mc_duration(uint64_t nanoseconds)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	double value = nanoseconds;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
		value /= 1000;
	if (unit && to_tenths(value) < 100)
		return from_tenths(to_tenths(value), true, units[unit]);
	return from_tenths(to_tenths(value + 0.45), false, units[unit]);
}

struct mc_number mc_percent(double part, double whole)
{
	return from_tenths(whole > 0 ? to_tenths(100 * part / whole) : 0, true, "%");
}

const char *mc_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
