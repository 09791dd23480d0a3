"""The rules that docs/architecture.md states."""

import re

from examples import ROOT

SOURCE = ROOT / "src/cutline"


def layers():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M)
    return {name: place for place, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}


def test_imports_go_one_way():
    layer, upward = layers(), set()
    for path in SOURCE.rglob("*.py"):
        own = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        if not own.startswith("__"):
            imported = re.findall(r"from cutline(?:\.| import )(\w+)", path.read_text("utf-8"))
            upward |= {(own, other) for other in imported if layer[other] > layer[own]}
    assert upward == {("data", "spark"), ("deploy", "spark")}


def test_only_the_seal_reads_the_test_labels():
    callers = {p.parent.name for p in SOURCE.rglob("*.py") if ".unseal(" in p.read_text("utf-8")}
    assert callers == {"sealed"}
