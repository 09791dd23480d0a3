"""A proposed plan, as commented TOML."""

import json
import os
import re
from pathlib import Path

from cutline.atomic import replacing
from cutline.errors import InputError
from cutline.study.proposal import Proposal

_COMMENT_COLUMN = 34
_MOST_OTHERS = 20
_DATA_HELP = {
    "label": ("", 'a column, or a condition such as "delay > 60"'),
    "positive": ("fraud", "the label value to alert on, unless it is 1, true or yes"),
    "id": ("row_id", "unique to each row; keeps the split steady when rows are added"),
    "time": ("created_at", "when the decision is made"),
    "entity": ("customer_id", "rows that share this are not independent"),
    "weight": ("sample_weight", "if some rows were sampled"),
    "where": ("amount > 0", "only these rows"),
    "unavailable": (["closed_at"], "unknown at decision time: no rule may read them"),
}
_SPLIT_HELP = {
    "time": "earlier rows train, later rows test",
    "entity": "each entity stays on one side",
    "random": "declare data.time or data.entity if rows have them",
    "column": "the file already names each row's split",
}
_REST = """
[goal]
maximize = "f1"                   # or recall, precision, youden, ...; or minimize = "cost"
# require = ["precision >= 0.8", "alert_rate <= 0.02"]
# confidence = 0.95               # certify the requirements for new data

# [costs]                         # numbers or expressions, per row
# fp = 10
# fn = "amount"

# [capacity]                      # needs data.time
# alerts = 40
# per = "day"
# mode = "first_come"             # or average, every, top

# [baselines]                     # what you do today
# current = "amount >= 5000"

# [report]
# slices = ["country"]
"""


def write_plan(proposal: Proposal, path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already. Choose another name with -o, or delete it.")
    with replacing(path) as draft:
        draft.write_text(plan_text(proposal, path.absolute().parent), "utf-8")


def summary(proposal: Proposal) -> str:
    plan, splits = proposal.plan, proposal.rows.splits
    roles = [
        f"{key} = {getattr(plan.data, key)}"
        for key in ("id", "time", "entity")
        if getattr(plan.data, key)
    ]
    sizes = ", ".join(f"{split.rows:,} {name}" for name, split in splits.items())
    return (
        f"It proposes {', '.join([*roles, 'rules = ' + ', '.join(plan.rules)])}.\n"
        f"The split is by {plan.split_kind}: {sizes}. Settle that first, since a new split after "
        "`select` is no longer final."
    )


def plan_text(proposal: Proposal, folder: Path) -> str:
    plan = proposal.plan
    data = plan.to_dict()["data"]
    file = Path(data.pop("path"))
    near = not file.is_absolute() or file.is_relative_to(folder)
    lines = [
        "# Proposed from the columns' names and types. Read it through before you select.",
        "",
        "[data]",
        _line("path", Path(os.path.relpath(file, folder) if near else file).as_posix()),
    ]
    for key, (example, comment) in _DATA_HELP.items():
        lines.append(_line(key, data.get(key, example), comment, off=key not in data))
    lines += [_line(key, value) for key, value in data.items() if key not in _DATA_HELP]
    lines += ["", "[split]", _line("by", plan.split_kind, _SPLIT_HELP[plan.split_kind])]
    if plan.split.column:
        lines.append(_line("column", plan.split.column))
    else:
        lines.append(_line("sizes", [0.6, 0.2, 0.2], "train, validation, test", off=True))
    if plan.split_kind == "time":
        start = (proposal.rows.splits["test"].first or "")[:10]
        lines.append(_line("test_from", start, "and validation_from, to cut at dates", off=True))
        lines.append(_line("gap", "7d", "if labels take time to arrive", off=True))
    lines += [
        "",
        "[rules]                           # name = SQL expression; higher scores alert",
        *(_line(name, rule.score) for name, rule in plan.rules.items()),
        *(_line(name, name, off=True) for name in proposal.others[:_MOST_OTHERS]),
        '# newer = { score = "age", direction = "lower" }',
    ]
    return "\n".join([*lines, _REST])


def _line(key: str, value: object, comment: str = "", *, off: bool = False) -> str:
    name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml(key)
    setting = f"{'# ' * off}{name} = {_toml(value)}"
    return f"{setting + ' ':<{_COMMENT_COLUMN}}# {comment}" if comment else setting


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's, except that TOML also escapes DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
