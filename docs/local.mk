# SPDX-License-Identifier: MIT
EXTRA_DIST += docs/questions.md docs/sampling.md
include docs/packaging/local.mk

EXTRA_DIST += docs/examples docs/install.md docs/lttng.md docs/recording.md
EXTRA_DIST += docs/exports.md docs/report.png docs/symbols.md
EXTRA_DIST += docs/json.md docs/reading.md
EXTRA_DIST += docs/trace-format.md
EXTRA_DIST += docs/diff.md docs/findings.md docs/reports.md docs/top.md
EXTRA_DIST += docs/architecture.md docs/guarantees.md docs/trace-format.md
