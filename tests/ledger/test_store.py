"""The records on the disk: their content, damage to them, branches, and `verify`."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

from cutline.ledger.cells import cell_sql, hashed
from cutline.study.sealed import log

STORED = Path(__file__).parent / "format_1"


@pytest.fixture
def opening(table, plan_file, run):
    table().write_csv("rows.csv")
    run("select", plan_file(data={"path": str(Path("rows.csv").absolute())}))
    run("test", "plan.toml")
    return next(Path(".cutline/records").glob("*-opening-*"))


def git(*arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def splitmix(value):
    value = (value + 0x9E3779B97F4A7C15) % 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


@pytest.mark.parametrize(
    ("number", "spellings"),
    [
        (1, ["1::BIGINT", "1::DOUBLE", "true", "' Yes'", "'1.0'", "'1'"]),
        (float(np.float32(0.1)), ["0.1::DOUBLE", "0.1::FLOAT::DOUBLE", "'0.10'"]),
        (86400, ["DATE '1970-01-02'", "TIMESTAMP '1970-01-02'", "'1970-01-02T00:00:00'"]),
        (int(hashlib.md5(b"oslo").hexdigest()[:13], 16), ["'Oslo '"]),
        (2**60 % 2**53 + 5, [f"{2**60 + 5}::BIGINT", f"'{2**60 + 5}'"]),
    ],
)
def test_a_cell_has_the_documented_hash_however_it_is_spelled(number, spellings):
    expected = splitmix(int(np.float64(number).view(np.uint64)))
    for sql in spellings:
        column = duckdb.sql(f"SELECT {sql} AS x")
        [(value,)] = column.select(cell_sql("x", str(column.types[0]))).fetchall()
        assert hashed(np.array([value]))[0] == expected, sql


def test_records_hold_no_cells_or_paths(opening, table):
    text = "".join(path.read_text() for path in opening.parent.iterdir())
    threshold = json.loads(opening.read_text())["choice"]["condition"].split()[-1]
    cells = {"Oslo", "2024-01", *map(repr, table()["a"]), *map(repr, table()["b"])}
    assert {cell for cell in cells if cell in text} == {threshold}
    assert str(Path.cwd()) not in text and "rows.csv" not in text


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: "", "damaged"),
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace('"status"', '"state"'), "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade"),
        (lambda text: text.replace('"final"', '"resplit"'), "was changed"),
    ],
)
def test_a_bad_record_is_an_error_and_never_an_empty_ledger(opening, run, damage, said):
    opening.write_text(damage(opening.read_text()))
    for command in (["log"], ["select", "plan.toml"], ["test", "plan.toml"]):
        ran = run(*command)
        assert (ran.code, ran.out) == (2, "") and said in ran.err


def test_a_record_may_be_laid_out_differently(opening, run):
    opening.write_bytes(opening.read_bytes().replace(b"\n", b"\r\n  "))
    assert run("verify", "plan.toml").code == 0


def test_damaged_local_files_are_made_again(opening, plan_file, run):
    expected = run("test", "plan.toml", "--json").json
    for path in Path(".cutline/local").glob("[0-9a-f]*"):
        path.write_bytes(path.read_bytes()[:-9] + b"123456789")
    assert run("test", "plan.toml", "--json").json == expected


def test_two_branches_merge_and_their_double_opening_is_reported(table, plan_file, run):
    table().write_csv("rows.csv")
    plans = [plan_file(f"{rule}.toml", rule) for rule in "ab"]
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Start")
    for plan in plans:
        git("checkout", "-b", plan[0], "main")
        run("select", plan)
        assert run("test", plan, "--json").json["status"] == "final"
        git("add", ".")
        git("commit", "-m", "Test")
    git("merge", "a", "-m", "Merge")
    assert all("/records/" in path for path in git("ls-files", ".cutline").split())
    assert [[event.plan for event in events] for events in log().conflicts] == [plans]
    assert "Conflict" in run("log").out
    results = [run("test", plan, "--json").json for plan in plans]
    assert [each["status"] for each in results] == ["final", "development"]
    assert all(len(each["seal"]["conflicts"]) == 1 for each in results)


def differences(run):
    ran = run("verify", "plan.toml", "--json")
    assert ran.code == 5 * (not ran.json["same"])
    return {each["kind"]: each["detail"] for each in ran.json["differences"]}


def test_verify_names_what_differs(opening, table, plan_file, run):
    assert differences(run) == {}
    plan_file(split={"seed": 3})
    assert differences(run) == {"plan": "split.seed was absent, and is now 3"}
    plan_file()
    table(1).write_csv("rows.csv")
    assert list(differences(run)) == ["data"]
    table().write_csv("rows.csv")
    record = json.loads(opening.read_text())
    tp = record["figures"]["tp"]
    record["figures"]["tp"] += 1
    opening.write_text(json.dumps(record))
    found = differences(run)
    assert opening.name in found["record"]
    assert found["numbers"] == f"test tp is {tp + 1} in the record, and {tp} recomputed"


def test_verify_opens_nothing(table, plan_file, run):
    table().write_csv("rows.csv")
    assert run("verify", plan_file()).code == 2
    run("select", "plan.toml")
    assert differences(run) == {}
    assert [event.kind for event in log().events] == ["selection"]


@pytest.mark.parametrize("witnesses", [True, False])
def test_a_ledger_of_format_1_still_works(plan_file, run, witnesses):
    """The stored folder must never be made again: users have ledgers like it."""
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    Path("ledger").rename(".cutline")
    if witnesses:
        Path("witnesses").rename(".cutline/local")
    assert [event.kind for event in log().events] == ["check", "selection", "opening"]
    replay = run("test", "plan.toml", "--json").json
    assert (replay["status"], replay["seal"]["replayed"]) == ("final", True)
    assert run("verify", "plan.toml").code == 0
    header, *lines = Path("rows.csv").read_text().splitlines()
    kept = lines[9:] if witnesses else lines  # digests know only whole columns
    Path("rows.csv").write_text("\n".join([header, *reversed(kept)]))
    assert (
        run("select", plan_file(rule="b", split={"sizes": [0.4, 0.2, 0.4]}), "--json").json[
            "test_status"
        ]
        == "spent"
    )


def test_a_few_positives_cannot_be_found_by_trying_ids_against_a_digest(table, select):
    rows = table().select("id", y=pl.col("id") % 50 == 7, a=pl.lit(1))
    select(rows, split={"by": "order"}).open_test()
    record = json.loads(next(Path(".cutline/records").glob("*-opening-*")).read_text())
    assert (record["test"]["rows"], record["test"]["digests"]) == (120, [])
