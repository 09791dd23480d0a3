"""Each situation in the table of docs/seal.md."""

import hashlib
import shutil
from pathlib import Path

import polars as pl
import pytest

import cutline
from cutline.errors import InputError, NoFeasibleRuleError, NotFreshError
from cutline.study.sealed import log
from cutline.views.ledger import seal_lines

IN_ORDER = {"by": "order"}  # of 600 rows, the test is the ids above 480
IS_TEST = pl.col("id") > 480


def in_test(column, value):
    return pl.when(IS_TEST).then(value).otherwise(pl.col(column)).alias(column)


def kinds():
    return [event.kind for event in log().events]


@pytest.fixture
def selected(table, plan_file, run):
    table().write_csv("rows.csv")
    assert run("select", plan_file(split=IN_ORDER)).code == 0


def test_select_shows_nothing_of_the_test_rows_even_in_one_ledger(table, select):
    rows = table()
    first = select(rows, split=IN_ORDER).to_dict()
    changed = rows.with_columns(in_test("y", 1 - pl.col("y")), in_test("a", pl.col("b")))
    second = select(changed, split=IN_ORDER).to_dict()
    assert first.pop("data_sha256") != second.pop("data_sha256")
    assert first == second


def test_the_normal_path_is_silent_and_replays(selected, run):
    first = run("test", "plan.toml", "--json").json
    assert (first["status"], first["seal"]["replayed"]) == ("final", False)
    assert first["data_sha256"] == hashlib.sha256(Path("rows.csv").read_bytes()).hexdigest()
    assert run("select", "plan.toml", "--json").json["test_status"] == "spent"
    again = run("test", "plan.toml", "--json").json
    assert (again["status"], again["seal"]["replayed"]) == ("final", True)
    assert again["test"] == first["test"]
    assert kinds() == ["selection", "opening"]


def test_a_first_result_has_nothing_to_say_about_the_seal(table, select):
    selection = select(table())
    assert seal_lines(selection) == seal_lines(selection.open_test()) == []


def test_export_is_untested_until_the_test_and_never_opens_it(selected, run):
    assert run("export", "plan.toml", "--to", "json").json["status"] == "untested"
    assert kinds() == ["selection"]
    run("test", "plan.toml")
    assert run("export", "plan.toml", "--to", "json").json["status"] == "final"


def test_test_needs_a_selection_of_this_plan_and_data(selected, table, plan_file, run):
    other = run("test", plan_file("other.toml", "b", split=IN_ORDER))
    assert other.code == 2 and "cutline select" in other.err
    table(1).write_csv("rows.csv")
    changed = run("test", "plan.toml")
    assert changed.code == 2 and "data has changed" in changed.err


def test_new_data_after_a_test_needs_a_new_selection(selected, table, run):
    run("test", "plan.toml")
    table(1).write_csv("rows.csv")
    assert run("test", "plan.toml").code == 2
    assert kinds() == ["selection", "opening"]


def test_a_decision_survives_new_names_spacing_and_format(table, select):
    rows = table()
    first = select(rows, "a + b").open_test()
    rows.reverse().write_parquet("export.parquet")
    rules, data = {"renamed": 'A+"b"'}, {"path": "export.parquet"}
    again = select(None, rules=rules, data=data).open_test()
    assert (again.status, again.seal.replayed, again.rule) == ("final", True, "renamed")
    assert (again.test.tp, again.test.fp) == (first.test.tp, first.test.fp)


def test_later_additions_are_marked_and_a_dropped_requirement_keeps_its_verdict(table, select):
    rows, search = table(), {"thresholds": [0.5]}
    goal = {"maximize": "f1", "require": ["recall >= 0.1"]}
    select(rows, search=search, goal=goal).open_test()
    again = select(
        rows,
        search=search,
        goal=goal | {"require": ["precision >= 0.1"]},
        baselines={"old": "b >= 0.5"},
        report={"slices": ["city"]},
    ).open_test()
    assert again.status == "final"
    assert again.seal.added == ["baseline old", "requirement precision >= 0.1", "slice city"]
    assert again.requirements == {"precision >= 0.1": "met", "recall >= 0.1": "met"}
    assert any("Added since" in line for line in seal_lines(again))


def test_late_labels_give_a_revision_beside_the_first_result(table, select):
    rows = table()
    early = rows.with_columns(pl.when(pl.col("id") <= 560).then("y"))
    first = select(early, split=IN_ORDER).open_test()
    revised = select(rows, split=IN_ORDER).open_test()
    assert (revised.status, first.test.unlabelled, revised.test.unlabelled) == ("final", 40, 0)
    assert (revised.seal.first.tp, revised.seal.first.unlabelled) == (first.test.tp, 40)
    assert "revision" in seal_lines(revised)[0]
    assert kinds()[-1] == "revision"


def test_late_labels_everywhere_revise_the_frozen_decision(table, plan_file, run):
    rows = table()
    rows.with_columns(pl.when(pl.col("id") % 3 > 0).then("y")).write_csv("rows.csv")
    run("select", plan_file())
    first = run("test", "plan.toml", "--json").json
    rows.write_csv("rows.csv")
    revised = run("test", "plan.toml", "--json").json
    assert revised["threshold"] == first["threshold"]
    assert revised["seal"]["first"]["unlabelled"] > revised["test"]["unlabelled"] == 0


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        (pl.col("a"), {"rule": "b"}, "another decision"),
        (pl.col("a"), {"data": {"missing_score": "alert"}}, "another decision"),
        (pl.col("y").alias("z"), {"data": {"label": "z = 1 and id < 560"}}, "label is another"),
        (in_test("a", pl.col("b")), {}, "scores"),
        (in_test("y", 1 - pl.col("y")), {}, "known labels"),
    ],
)
def test_anything_else_on_opened_rows_is_refused(table, select, change, options, said):
    rows = table()
    opened = select(rows, split=IN_ORDER).open_test().seal.opened
    selection = select(rows.with_columns(change), split=IN_ORDER, **options)
    assert selection.test_status == "spent"
    with pytest.raises(NotFreshError, match=said) as refusal:
        selection.open_test()
    assert all(text in str(refusal.value) for text in (opened.when, opened.what, "--reuse"))


def test_reuse_is_development_for_good_and_the_first_stays_final(table, select):
    rows = table()
    select(rows).open_test(reuse="not needed")
    with pytest.raises(InputError, match="reason"):
        select(rows, "b").open_test(reuse=" ")
    assert select(rows, "b").open_test(reuse="curious").status == "development"
    again = select(rows.reverse(), "b").open_test()
    assert (again.status, again.seal.opened.reason) == ("development", "curious")
    first = select(rows).open_test()
    assert (first.status, first.seal.conflicts, log().conflicts) == ("final", [], [])


def test_a_new_split_is_refused_then_marked_with_its_share(table, select):
    rows, longer = table(), {"by": "order", "sizes": [0.5, 0.1, 0.4]}
    select(rows, split=IN_ORDER)
    select(rows, "b", split=IN_ORDER)
    with pytest.raises(NotFreshError, match=r"50% .* one of 2 (.|\n)*--resplit"):
        select(rows, split=longer)
    select(rows, split=longer, resplit=True)
    result = select(rows, "b", split=longer).open_test()
    assert (result.status, result.seal.seen_share, result.seal.seen_by) == ("resplit", 0.5, 2)


def test_a_later_selection_on_the_test_rows_makes_the_first_a_resplit(table, select):
    rows = table()
    first = select(rows)
    select(rows, split={"sizes": [0.7, 0.3, 0]})
    assert first.open_test().status == "resplit"


def test_moving_only_the_validation_cut_is_free(table, select):
    select(table())
    assert select(table(), split={"sizes": [0.4, 0.4, 0.2]}).open_test().status == "final"


def test_a_selection_with_no_feasible_rule_has_seen_its_rows(table, select):
    with pytest.raises(NoFeasibleRuleError):
        select(table(), goal={"maximize": "f1", "require": ["precision >= 1", "recall >= 1"]})
    with pytest.raises(NotFreshError, match="no rule met"):
        select(table(), split={"seed": 1})


@pytest.mark.parametrize(("shared", "status"), [(0, "final"), (6, "final"), (7, "development")])
def test_new_rows_are_a_fresh_test_up_to_five_percent(table, select, shared, status):
    rows, later = table(), table(1, 120 - shared, month=1).with_columns(pl.col("id") + 600)
    select(rows, split=IN_ORDER).open_test()
    parts = {"validation": rows.head(600 - shared), "test": pl.concat([rows.tail(shared), later])}
    result = select(parts, "b").open_test(reuse="if need be")
    assert result.status == status
    assert result.seal.opened_share == pytest.approx(shared / 120, abs=1e-3)
    assert any("5.0%" in line for line in result.limitations) == (shared == 6)


def test_many_small_spent_tests_add_up(table, select):
    tests = [table(n, 20).with_columns(pl.col("id") + 1000 * n) for n in (1, 2)]
    for test in tests:
        select({"validation": table(), "test": test}).open_test()
    pooled = pl.concat([*tests, table(3, 460).with_columns(pl.col("id") + 5000)])
    with pytest.raises(NotFreshError, match=r"8\.0%"):
        select({"validation": table(), "test": pooled}).open_test()


def test_sweep_keeps_off_a_sealed_test_unless_it_opens_it(selected, table, run):
    sweep = ("--score", "b", "--label", "y")
    table().head(480).write_csv("development.csv")
    assert run("sweep", "development.csv", *sweep).code == 0
    table().tail(100).reverse().write_parquet("held.parquet")
    for path in ("rows.csv", "held.parquet"):
        refused = run("sweep", path, *sweep)
        assert (refused.code, refused.out) == (4, "") and "--reuse" in refused.err
    assert run("sweep", "rows.csv", *sweep, "--reuse", "a look").code == 0
    assert run("sweep", "rows.csv", *sweep).code == 0
    spent = run("test", "plan.toml")
    assert spent.code == 4 and "sweep" in spent.err


def test_sweep_is_free_after_the_test_of_a_later_export(selected, table, run):
    table().drop("city").write_csv("rows.csv")
    assert run("select", "plan.toml").code == run("test", "plan.toml").code == 0
    assert run("sweep", "rows.csv", "--score", "b", "--label", "y").code == 0


def test_sweep_creates_no_ledger(table, run):
    table().write_csv("rows.csv")
    assert run("sweep", "rows.csv", "--score", "a", "--label", "y").code == 0
    assert not Path(".cutline").exists()


def test_monitor_keeps_off_a_sealed_test(selected, table, run):
    assert run("monitor", "plan.toml", "rows.csv").code == 4
    table(1).write_csv("later.csv")
    assert run("monitor", "plan.toml", "later.csv").code == 0


def test_check_cannot_peek_at_a_sealed_test(selected, plan_file, run):
    assert run("check", "plan.toml").code == 0
    peek = run("check", plan_file("peek.toml", split={"seed": 1}))
    assert (peek.code, peek.out) == (4, "")
    assert kinds() == ["selection"]


def test_check_binds_no_split_but_is_disclosed(table, plan_file, run):
    table().write_csv("rows.csv")
    assert run("check", plan_file()).code == 0
    assert run("test", "plan.toml").code == 2
    assert run("select", plan_file(split=IN_ORDER)).code == 0
    result = run("test", "plan.toml", "--json").json
    assert result["status"] == "final"
    assert any("`check`" in line for line in result["limitations"])


def test_a_bad_test_value_spends_nothing(table, select):
    rows = table()
    bad = rows.with_columns(pl.when(pl.col("id") == 590).then(7).otherwise("y").alias("y"))
    with pytest.raises(InputError, match="7"):
        select(bad, split=IN_ORDER).open_test()
    assert select(rows, "b", split=IN_ORDER).open_test().status == "final"


def test_a_file_saved_again_after_the_selection_is_not_tested(table, select):
    table().write_parquet("rows.parquet")
    selection = select(None, data={"path": "rows.parquet"})
    table(1, 700).write_parquet("rows.parquet")
    with pytest.raises(InputError, match="has changed"):
        selection.open_test()


def test_a_result_is_the_same_without_the_local_files(selected, run):
    run("test", "plan.toml")
    cached = run("test", "plan.toml", "--json").json
    shutil.rmtree(".cutline/local")
    assert run("test", "plan.toml", "--json").json == cached


def test_where_the_ledger_is(table, plan_file, monkeypatch):
    Path("repo/study").mkdir(parents=True)
    table().write_csv("repo/study/rows.csv")
    plan = plan_file("repo/study/plan.toml")
    cutline.select(plan)
    Path("repo/.git").mkdir()
    cutline.select(plan)
    monkeypatch.setenv("CUTLINE_LEDGER", "variable")
    cutline.select(plan)
    cutline.select(plan, ledger="argument")
    found = {path.parent.as_posix() for path in Path().rglob("records")}
    assert found == {"repo/study/.cutline", "repo/.cutline", "variable", "argument"}


@pytest.mark.parametrize(("before", "after"), [(1, 1000), (1000, 1)])
def test_new_costs_are_a_revision_that_rescues_nothing(table, plan_file, run, before, after):
    # The limit holds on validation either way, since only the test's amounts change.
    goal = {"maximize": "f1", "require": ["cost <= 500"]}
    plan = plan_file(split=IN_ORDER, goal=goal, costs={"fn": "amount", "fp": "amount"})
    rows = table().with_columns(amount=1)
    rows.with_columns(in_test("amount", before)).write_csv("rows.csv")
    run("select", plan)
    first = run("test", plan, "--json").json["test"]["metrics"]["cost"]
    rows.with_columns(in_test("amount", after)).write_csv("rows.csv")
    ran = run("test", plan, "--json")
    assert (ran.code, ran.json["requirements"]) == (5, {"cost <= 500": "failed"})
    assert ran.json["seal"]["first"]["metrics"]["cost"] == first
    assert ran.json["test"]["metrics"]["cost"] == first * after / before
    assert run("verify", plan).code == 0


def test_the_same_outcomes_under_a_new_clock_are_disclosed(table, select):
    rows = table().with_columns(pl.col("day").cast(pl.Datetime))
    select(rows, data={"time": "day"}).open_test()
    moved = rows.with_columns(pl.col("day").dt.offset_by("1h"), pl.col("a").round(3))
    assert "re-dated" in " ".join(select(moved, data={"time": "day"}).open_test().limitations)


@pytest.mark.parametrize("per", ["day", "week"])
@pytest.mark.parametrize("month", [0, 1, 2, 3])
def test_adding_a_capacity_keeps_the_test_fresh(table, select, per, month):
    rows = pl.concat([table(n, month=month + n) for n in range(3)]).drop("id")
    data = {"id": None, "time": "day"}
    select(rows, data=data)
    capped = select(rows, data=data, capacity={"alerts": 5, "per": per, "mode": "top"})
    assert (capped.open_test().status, capped.seal.seen_share) == ("final", 0)


def test_a_test_that_became_training_is_no_longer_guarded(table, select):
    months = [table(n, month=n).drop("id") for n in range(2)]
    data = {"id": None, "time": "day"}
    select(months[0], data=data)
    result = select(pl.concat(months), data=data).open_test()
    assert result.status == "final"
    assert cutline.monitor(result, pl.concat(months)).rule == "r"


def test_a_copy_of_validation_is_not_a_final_test(table, select):
    assert select({"validation": table(), "test": table()}).open_test().status == "resplit"
