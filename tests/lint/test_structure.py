"""The rules of the tree's structure, which CONTRIBUTING.md lists. They need no linter, so they always run."""

from pathlib import Path

import structure
from toolkit import BUILD, TESTS

FILES = structure.sources(TESTS.parent)


def test_includes_run_one_way():
    assert structure.includes_out_of_order(FILES) == []


def test_no_folders_of_the_recording_side_include_each_other():
    assert structure.include_circles(FILES, "src/record") == []


def test_a_tag_has_one_meaning():
    assert structure.tags_defined_twice(FILES) == []


def test_no_files_call_each_other():
    assert structure.call_circles(BUILD) == []


def test_the_checks_notice_what_breaks_the_rules():
    broken = FILES | {
        Path("src/record/target/stray.h"): '#include "model/profile.h"\nstruct mc_cursor {',
        Path("src/record/session/stray.c"): '#include "record/target/stray.h"',
        Path("analysis/model/stray.c"): '#include "unwind/arch.h"',
    }
    assert sorted(structure.includes_out_of_order(broken)) == [
        "analysis/model/stray.c includes src/unwind/arch.h",
        "src/record/target/stray.h includes analysis/model/profile.h",
    ]
    assert "src/record/session -> src/record/target: stray.c:stray.h" in structure.include_circles(broken, "src/record")
    assert structure.tags_defined_twice(broken) == ["mc_cursor: src/base/cursor.h src/record/target/stray.h"]
    calls = {("a", "b"): {"f"}, ("b", "c"): {"g"}, ("c", "a"): {"h"}, ("c", "d"): {"i"}}
    assert structure.circles(calls) == ["a -> b: f", "b -> c: g", "c -> a: h"]
