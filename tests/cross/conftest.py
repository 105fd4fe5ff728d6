"""Prints what the tests found on each architecture, as the table of docs/cross.md."""


def pytest_terminal_summary(terminalreporter):
    table = {}
    for test in terminalreporter.stats.get("passed", ()):
        for (name, value) in test.user_properties:
            if name == "feature":
                architecture, feature, finding = value
                table.setdefault(architecture, {})[feature] = finding
    features = sorted({feature for row in table.values() for feature in row})
    if features:
        rows = [["Architecture", *features], ["---"] * (len(features) + 1)]
        rows += [[name, *(row.get(feature, "-") for feature in features)] for name, row in sorted(table.items())]
        terminalreporter.write_line("\n".join(f"| {' | '.join(row)} |" for row in rows))
