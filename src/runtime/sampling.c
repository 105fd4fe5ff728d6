/* SPDX-License-Identifier: MIT */
/* libm is one more library in every traced process, for two short series. */
#include "runtime/sampling.h"

#include "runtime/clock.h"

#define LN_2 0.6931471805599453

/* -ln(value / 2^32), by ln(m) = 2 artanh((m - 1) / (m + 1)) with m from 1 to 2. */
static double negative_log(uint32_t value)
{
	int shift = __builtin_clz(value);
	double mantissa = (value << shift) / 2147483648.0;
	double term = (mantissa - 1) / (mantissa + 1), square = term * term, sum = 0;

	for (int power = 1; power < 20; power += 2, term *= square)
		sum += term / power;
	return (shift + 1) * LN_2 - 2 * sum;
}

/* 1 - exp(-x): Taylor's series for a small x, then 1 - exp(-2x) = p (2 - p). */
static double chance_of_a_point(double x)
{
	int halvings = 0;
	double chance;

	if (x > 40)
		return 1;
	for (; x > 1.0 / 256; halvings++)
		x /= 2;
	chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4)));
	while (halvings--)
		chance *= 2 - chance;
	return chance;
}

static void draw_gap(void)
{
	mc_self.bytes_until_sample =
		negative_log(mc_random()) * (double)mc_process.settings.sample_bytes;
}

bool mc_sample_taken(uint64_t size)
{
	if (unlikely(!mc_self.sampling)) {
		mc_self.sampling = true;
		draw_gap();
		if (mc_sample_passes_over(size))
			return false;
	}
	draw_gap();
	return true;
}

void mc_sample_weigh(uint64_t size, struct mc_weight *weight)
{
	double bytes = size;
	double chance = chance_of_a_point((bytes + 1) / (double)mc_process.settings.sample_bytes);

	weight->calls = 1 / chance + mc_random() / 4294967296.0;
	weight->blocks = 1 / chance + 0.5; /* NOLINT(bugprone-incorrect-roundings): positive */
	weight->bytes = chance < 1 ? (uint64_t)(bytes / chance) : size;
	weight->variance = bytes * bytes * (1 - chance) / (chance * chance);
}
