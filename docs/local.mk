# SPDX-License-Identifier: MIT

EXTRA_DIST += docs/architecture.md docs/cross.md docs/diff.md docs/exports.md \
	docs/findings.md docs/guarantees.md docs/install.md docs/json.md docs/lttng.md \
	docs/performance.md docs/questions.md docs/reading.md docs/recording.md docs/report.png \
	docs/reports.md docs/sampling.md docs/symbols.md docs/top.md docs/trace-format.md
