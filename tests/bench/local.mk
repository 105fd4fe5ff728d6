# SPDX-License-Identifier: MIT

PHONY += bench
bench: stage
	$(TEST_ENVIRONMENT) PYTHONPATH='$(abs_srcdir)/tests' $(PYTHON) \
		$(abs_srcdir)/tests/bench/bench.py $(SECTIONS)

EXTRA_DIST += tests/bench
