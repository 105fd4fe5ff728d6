# SPDX-License-Identifier: MIT
EXTRA_DIST += docs/examples
