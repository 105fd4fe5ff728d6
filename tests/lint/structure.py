"""Finds what breaks the rules of the tree's structure. docs/architecture.md gives the reasons."""

import functools
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

SHARED = ["include", "tracepoints", "src/base"]
IN_PROGRAM = [*SHARED, "src/unwind", "src/runtime", "src/shim"]
RECORDING = [*SHARED, "src/unwind", "src/common", "src/record"]
ANALYSIS = [*SHARED, "src/common", *(f"analysis/{name}" for name in "model symbols read explain report plugin".split())]
# A folder may include those that come before it in every one of these lists that it is in.
ORDERS = [IN_PROGRAM, RECORDING, ANALYSIS, [*RECORDING, *ANALYSIS[4:], "src/cli"]]
SEARCH_PATH = ["include", "tracepoints", "src", "analysis"]
# A build uses these, or else the header that they stand in for.
ALTERNATIVES = {"src/unwind/arch/*": "src/unwind/arch.h", "src/unwind/walk-libgcc.c": "src/unwind/walker.h"}
# Any hook may be the first, and so must start the runtime, which in turn sets up hooks.
REENTRANT = {"mc_shim_start", "mc_shim_is_running"}


@functools.cache
def sources(top):
    """The text of each C file, by its path from the top."""
    paths = (path for folder in SEARCH_PATH for path in sorted((top / folder).rglob("*.[ch]")))
    return {path.relative_to(top): path.read_text() for path in paths}


def includes(files):
    for path, text in files.items():
        for name in re.findall(r'^#\s*include\s+["<](.+?)[">]', text, re.M):
            for folder in (*SEARCH_PATH, path.parent):
                if Path(folder, name) in files:
                    yield path, Path(folder, name)
                    break


def layer(path):
    return next((name for order in ORDERS for name in order if path.is_relative_to(name)), None)


def may_include(user, used):
    orders = [order for order in ORDERS if user in order]
    return orders and all(used in order[: order.index(user) + 1] for order in orders)


def includes_out_of_order(files):
    return [f"{path} includes {header}" for path, header in includes(files) if not may_include(layer(path), layer(header))]


def circles(edges):
    """Describes each edge that lies on a circle. The argument maps (from, to) to the reasons for it."""
    successors = defaultdict(set)
    for start, end in edges:
        successors[start].add(end)

    @functools.cache
    def reach(start):
        seen, frontier = set(), {start}
        while frontier := {end for node in frontier for end in successors[node]} - seen:
            seen |= frontier
        return seen

    found = sorted((start, end) for start, end in edges if start != end and start in reach(end))
    return [f"{start} -> {end}: {' '.join(sorted(edges[start, end]))}" for start, end in found]


def include_circles(files, within):
    edges = defaultdict(set)
    for path, header in includes(files):
        if path.is_relative_to(within):
            edges[path.parent, header.parent].add(f"{path.name}:{header.name}")
    return circles(edges)


def tags_defined_twice(files):
    """In two headers, or in a header and a source."""
    places = defaultdict(set)
    for path, text in files.items():
        place = next((Path(header) for pattern, header in ALTERNATIVES.items() if path.match(pattern)), path)
        for tag in re.findall(r"\b(?:struct|union|enum) (?:__attribute__\S+ )?(\w+) \{", text):
            places[tag].add(place)
    twice = {tag: paths for tag, paths in places.items() if len(paths) > 1 and any(path.suffix == ".h" for path in paths)}
    return [f"{tag}: {' '.join(sorted(map(str, paths)))}" for tag, paths in sorted(twice.items())]


def objects(build):
    """What make builds for the product."""
    rule = "list: ; @echo $(foreach name,$(filter-out tests_% am_% nodist_%,$(filter %_OBJECTS,$(.VARIABLES))),$($(name)))"
    names = subprocess.check_output(["make", "-s", "--eval", rule, "list"], cwd=build, text=True, env=os.environ | {"MAKEFLAGS": ""})
    return [re.sub(r"([^/]+)\.lo$", r".libs/\1.o", name) for name in names.split() if name.endswith("o")]


def call_circles(build):
    """Between files, by the symbols that their objects define and use."""
    listing = subprocess.check_output(["nm", "--extern-only", "--portability", "-A", *objects(build)], cwd=build, text=True)
    homes, uses = {}, []
    for name, symbol, kind in re.findall(r"^(\S+): (mc_\w+) (\w)", listing, re.M):
        source = re.sub(r"(\.libs/)?(\w+_l?a-|memcaller-)?([^/]+)\.o$", r"\3.c", name)
        if kind == "U":
            uses.append((source, symbol))
        elif symbol not in REENTRANT:
            homes[symbol] = source
    assert homes and uses
    edges = defaultdict(set)
    for source, symbol in uses:
        edges[source, homes.get(symbol, source)].add(symbol)
    return circles(edges)
