# SPDX-License-Identifier: MIT
EXTRA_DIST += docs/examples
EXTRA_DIST += docs/sampling.md
