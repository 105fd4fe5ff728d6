# SPDX-License-Identifier: MIT

# The tests run against an installed copy, as users do.
STAGE = $(abs_builddir)/stage
PYTHON = /usr/bin/python3
TEST_ENVIRONMENT = MEMCALLER_PREFIX='$(STAGE)' MEMCALLER_BUILD='$(abs_builddir)' \
	PYTHONDONTWRITEBYTECODE=1
PYTEST = $(TEST_ENVIRONMENT) $(PYTHON) -m pytest -c $(abs_srcdir)/tests/pytest.ini

PHONY += stage
stage: all
	$(AM_V_GEN)$(MAKE) $(AM_MAKEFLAGS) -s install DESTDIR= prefix='$(STAGE)' \
		exec_prefix='$(STAGE)' >stage.log 2>&1 || { cat stage.log; exit 1; }
	@rm -f '$(STAGE)'/lib/*.la # they name the real prefix, and libtool would look there

# "all" runs a make of its own, which mustn't build the same libraries beside this one.
PHONY += test-programs test-programs-alone
test-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) test-programs-alone

test-programs-alone: $(check_PROGRAMS)

check-local: stage test-programs
	$(PYTEST) $(abs_srcdir)/tests $(PYTEST_FLAGS)

clean-local:
	rm -rf '$(STAGE)' stage.log clang-objects

EXTRA_DIST += tests/background.py tests/conftest.py tests/ctf.py tests/pytest.ini tests/toolkit.py \
	tests/fuzz tests/integration tests/lint tests/programs tests/releases tests/traces \
	tests/unit

PHONY += stress
stress: stage test-programs
	@seed=$${MEMCALLER_SEED:-$$(shuf -n1 -i2-2147483647)}; echo "MEMCALLER_SEED=$$seed"; \
	MEMCALLER_SEED=$$seed MEMCALLER_STRESS_ROUNDS=300 \
		$(PYTEST) $(abs_srcdir)/tests/integration -k 'stress or fuzz' $(PYTEST_FLAGS)

PHONY += check-releases
check-releases:
	$(abs_srcdir)/tests/releases/run $(SUITES)

include tests/bench/local.mk
include tests/fuzz/local.mk
