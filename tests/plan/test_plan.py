from pathlib import Path

import pytest
from studies import plan

from cutline import InputError, Plan

TIMED = {"time": "at"}
CAP = {"alerts": 40, "per": "day", "mode": "top"}


@pytest.mark.parametrize(
    ("sections", "says"),
    [
        ({"gaol": {}}, "Did you mean 'goal'"),
        ({"data": {"lable": "y"}}, "'data.lable'. Did you mean 'label'"),
        ({"search": {"require": []}}, "belongs under [goal]"),
        ({"search": {"ties": "low"}}, "search.ties is 'low', but must be \"strictest\""),
        ({"rules": {}}, "no rules"),
        ({"rules": {"r": 3}}, "rules.r is 3"),
        ({"rules": {"r": {"score": "s", "direction": "up"}}}, "rules.r.direction is 'up'"),
        ({"rules": {f"r{n}": "s" for n in range(2001)}}, "limit is 2,000"),
        ({"goal": {}}, "exactly one of goal.maximize"),
        ({"goal": {"maximize": "recal"}}, "Did you mean 'recall'"),
        ({"goal": {"maximize": "auc"}}, "same at every threshold"),
        ({"goal": {"maximize": "fpr"}}, "minimize = 'fpr'"),
        ({"goal": {"minimize": "cost"}}, "no costs"),
        ({"goal": {"maximize": "f1", "require": ["precision = 0.8"]}}, "not a requirement"),
        ({"goal": {"maximize": "f1", "require": ["recall >= 0.5"], "confidence": 95}}, "95"),
        ({"split": {"sizes": [60, 20, 20]}}, "add up to 1"),
        ({"split": {"by": "time"}}, "no data.time"),
        ({"split": {"gap": "7d"}}, "split.gap"),
        ({"data": TIMED, "split": {"gap": "a week"}}, '"7d"'),
        ({"data": {"timezone": "Eastern"}}, "data.timezone is 'Eastern'"),
        ({"data": {"path": "a.csv", "test": "b.csv"}}, "both data.path and data.test"),
        ({"data": {"validation": "a.csv"}, "split": {"by": "order"}}, "own file"),
        ({"search": {"thresholds": {"from": 0, "to": 1}}}, "no search.thresholds.step"),
        ({"search": {"thresholds": {"from": 0, "to": 1, "step": 1e-300}}}, "limit is 100,000"),
        ({"search": {"thresholds": [float("nan")]}}, "finite"),
        ({"capacity": CAP}, "needs data.time"),
        ({"data": TIMED, "capacity": {"alerts": 40, "per": "day"}}, "no capacity.mode"),
        ({"data": TIMED, "capacity": CAP, "split": {"by": "random"}}, "whole periods"),
        ({"data": TIMED | {"weight": "w"}, "capacity": CAP}, "data.weight"),
        ({"baselines": {"constant": "s > 1"}}, "built in"),
        ({"report": {"slices": ["s"] * 101}}, "limit is 100"),
    ],
)
def test_an_error_names_the_key_and_the_remedy(sections, says):
    with pytest.raises(InputError) as caught:
        plan(**sections)
    assert says in str(caught.value)


def test_spellings():
    goal = {"maximize": "Sensitivity", "require": ["PPV ≥ 80.1%", "net_benefit(0.1) > -1e-2"]}
    found = plan(goal=goal, search={"ties": "Loosest"}).goal
    assert found.metric.name == "recall"
    assert [(r.metric.name, r.bound, r.strict) for r in found.requirements] == [
        ("precision", 0.801, False),
        ("net_benefit(0.1)", -0.01, True),
    ]


def test_a_grid_is_decimal_exact():
    grid = {"from": 0.25, "to": 0.75, "step": 0.05}
    assert plan(search={"thresholds": grid}).thresholds == [n / 100 for n in range(25, 76, 5)]


def test_a_file_from_windows_with_dates():
    lines = ['data = { label = "y", time = "t" }', 'rules.s = "s"', 'goal.maximize = "f1"']
    Path("p.toml").write_text("\r\n".join([*lines, "split.test_from = 2024-10-01"]), "utf-8-sig")
    loaded = Plan.load("p.toml")
    assert loaded.split.test_from == "2024-10-01"
    assert Plan(**loaded.to_dict()).selection_key == loaded.selection_key


@pytest.mark.parametrize("content", [None, b"[data", b"\xff\xfe\x00", b"self = 1"])
def test_an_unreadable_file(content):
    if content:
        Path("p.toml").write_bytes(content)
    with pytest.raises(InputError, match="plan"):
        Plan.load("p.toml")


def test_only_what_steers_the_choice_is_in_the_selection_key():
    key = plan(data={"path": "a.csv"}).selection_key
    assert plan(data={"path": "b.csv"}, baselines={"b": "good > 1"}).selection_key == key
    assert plan(data={"path": "a.csv"}, split={"seed": 1}).selection_key != key
