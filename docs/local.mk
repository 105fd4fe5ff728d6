# SPDX-License-Identifier: MIT
EXTRA_DIST += docs/sampling.md
include docs/packaging/local.mk

EXTRA_DIST += docs/examples docs/install.md docs/lttng.md docs/recording.md
