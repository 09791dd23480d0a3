import pyarrow.parquet as pq
import pytest
from loading import read, save
from spark_parity import assert_same, payments, plan
from spark_session import local_spark
from studies import write_study

import cutline
from cutline.errors import InputError
from cutline.spark import read_plan


def on_spark(path, **options):
    local_spark()
    return read_plan(plan(data={"path": path, **options}))


@pytest.mark.spark
def test_files_keep_their_order_and_their_digest(tmp_path):
    rows, folder = payments(1500), tmp_path / "we[i]rd {1} %20"
    folder.mkdir()
    for name, start, stop in (("a", 0, 100), ("b", 100, 1200), ("c", 1200, 1500)):
        pq.write_table(rows[start:stop], folder / f"{name}.parquet")
    local_spark()
    study = plan(data={"path": f"{folder.name}/*.parquet", "id": None})
    expected = cutline.select(study, ledger="local")
    found = cutline.select(study, data=read_plan(study), ledger="spark")
    assert_same(found.to_dict(), expected.to_dict())
    assert found.data_sha256 == expected.data_sha256


@pytest.mark.spark
@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("rows.csv", '\ufeffid, a.b ,note\r\n007,NA,"x ""y""\nz"\r\n8,0.5, w \r\n', {}),
        ("rows.csv", "day;share\n13/02/2024;1,5\n01/02/2024;2\n", {}),
        ("rows.tsv", "1\té\n2\tè\n", {"columns": ("n", "word")}),
        ("rows.jsonl", '{"a": 0.30000000000000004, "b": true}\n{"a": 1, "c": "2024-01-02"}\n', {}),
    ],
)
def test_text_is_typed_as_on_one_machine(tmp_path, name, content, options):
    path = save(tmp_path, content, name)
    assert read(on_spark(name, **options)) == read(path, **options)


@pytest.mark.spark
def test_folders_and_urls(tmp_path):
    local_spark().range(4).selectExpr("id", "id % 2 AS odd").write.partitionBy("odd").parquet(
        str(tmp_path / "rows")
    )
    for path in ("rows", (tmp_path / "rows").as_uri()):
        assert read(on_spark(path)) == {"id": [0, 2, 1, 3], "odd": [0, 0, 1, 1]}


@pytest.mark.spark
@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "x,y\n1,2\n3\n"}, "Spark cannot read"),
        ({"a.csv": "x,y\n1,2\n", "b.csv": "y,x\n1,2\n"}, "Spark cannot read.*header"),
        ({"a.csv": "x\n01/02/2024\n"}, "data.date_format"),
        ({"a.parquet": "not Parquet"}, "Spark cannot read"),
        ({"a.xlsx": "x"}, "must all be named"),
    ],
)
def test_files_that_could_be_misread_are_refused(tmp_path, files, message):
    from cutline.spark.table import SparkTable

    for name, content in files.items():
        save(tmp_path, content, f"in/{name}")
    with pytest.raises(InputError, match=message) as caught:
        SparkTable(on_spark("in/*"), "UTC").load(["x"])
    assert "\n" not in str(caught.value)


def test_without_pyspark_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr("cutline.spark.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '.\[spark\]'"):
        read_plan(plan(data={"path": "rows.csv"}))


@pytest.mark.spark
def test_the_command_line_runs_a_plan_on_spark(run):
    local_spark()
    plan = write_study('goal.maximize = "f1"', validation="s,y|3,1|2,1|1,0", test="s,y|5,1|4,0|0,1")
    assert "cutline test plan.toml --spark" in run("select", plan, "--spark").out
    result = run("test", plan, "--spark", "--json").json
    assert (result["status"], result["test"]["tp"], result["test"]["fp"]) == ("final", 1, 1)
    assert ">= 2" in run("export", plan, "--spark", "--to", "sql").out
