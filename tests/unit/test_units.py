"""Runs each C unit test, which the build compiles with ASan and UBSan."""

import pytest
from toolkit import BUILD, TESTS, run


@pytest.mark.parametrize("name", sorted(source.stem for source in (TESTS / "unit").glob("test_*.c")))
def test_unit(name):
    run(BUILD / "tests" / "unit" / name)
