import hashlib

import numpy as np
import pandas as pd
import pytest
from studies import payments, plan

from cutline import InputError
from cutline.data import ranks
from cutline.data.dataset import Dataset, open_tables

MASK = 2**64 - 1


def split(rows, **sections):
    """The dataset, and each split's rows."""
    study = plan(**sections)
    dataset = Dataset(study, open_tables(study, rows))
    places = {
        name: sorted(
            n for (n,) in part.source.engine.partial(f"SELECT cutline_row FROM {part.table}")
        )
        for name, part in dataset.parts.items()
    }
    return dataset, {name: rows.iloc[each] for name, each in places.items()}


def splitmix(z):
    z = (z + 0x9E3779B97F4A7C15) & MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
    return z ^ z >> 31


def documented_split(value, seed):
    if isinstance(value, str):
        value = int(hashlib.sha256(value.encode()).hexdigest()[:16], 16)
    share = splitmix(value & MASK ^ splitmix(seed)) / 2**64
    return "train" if share < 0.6 else "validation" if share < 0.8 else "test"


@pytest.mark.parametrize("seed", [0, 7])
@pytest.mark.parametrize("name", [lambda n: n - 100, lambda n: f"é{n}", lambda n: f"0{n}"])
def test_a_random_split_follows_the_documented_hash(seed, name):
    assert splitmix(0) == 0xE220A8397B1DCDAF  # the generator's published first output
    rows = payments(300).assign(id=lambda f: [name(n) for n in f.id.tolist()])
    for found, part in split(rows, data={"id": "id"}, split={"seed": seed})[1].items():
        assert {documented_split(each, seed) for each in part.id.tolist()} == {found}


@pytest.mark.parametrize("kind", [float, str, np.int32, lambda n: f" {n}.0"])
def test_an_id_is_the_same_in_any_type_and_order(kind):
    rows = payments(300)
    other = rows.assign(id=[kind(n) for n in rows.id]).sample(frac=1, random_state=0)
    tests = [set(split(each, data={"id": "id"})[1]["test"].index) for each in (rows, other)]
    assert tests[0] == tests[1]


def test_an_entity_stays_on_one_side():
    parts = split(payments(), data={"entity": "card"})[1]
    assert sum(part.card.nunique() for part in parts.values()) == 200


def test_stratify_keeps_the_positive_rate():
    rows = payments(100).assign(fraud=[1] * 10 + [0] * 90)
    parts = split(rows, split={"stratify": True})[1]
    assert [(len(p), p.fraud.sum()) for p in parts.values()] == [(60, 6), (20, 2), (20, 2)]


def test_order_counts_only_the_rows_that_pass_where():
    parts = split(payments(200), data={"where": "id % 2 = 0"}, split={"by": "order"})[1]
    assert [(p.id.min(), len(p)) for p in parts.values()] == [(0, 60), (120, 20), (160, 20)]


def test_a_column_names_the_split():
    rows = payments(300).assign(part=["Train", " valid", "TEST"] * 100)
    assert [len(p) for p in split(rows, split={"column": "part"})[1].values()] == [100] * 3
    with pytest.raises(InputError, match="'holdout'"):
        split(rows.replace({"TEST": "holdout"}), split={"column": "part"})


def test_no_training_split():
    assert list(split(payments(), data={"time": "at"}, split={"sizes": [0, 0.5, 0.5]})[1]) == [
        "validation",
        "test",
    ]


@pytest.mark.parametrize("time", ["at", 'epoch("at")', "strftime(\"at\", '%Y%m%d%H%M%S')::BIGINT"])
def test_time_cuts_at_exact_shares_in_any_row_order(time, monkeypatch):
    monkeypatch.setattr(ranks, "_FEW", 3)
    parts = split(payments().sample(frac=1, random_state=0), data={"time": time})[1]
    assert [(p.id.min(), p.id.max()) for p in parts.values()] == [
        (0, 1199),
        (1200, 1599),
        (1600, 1999),
    ]


def test_times_held_as_text():
    rows = payments().assign(at=lambda f: f["at"].dt.strftime("%d/%m/%Y %H:%M:%S"))
    assert split(rows, data={"time": "at"})[1]["test"].id.min() == 1600


@pytest.mark.parametrize(("per", "frequency"), [(None, "D"), ("day", "D"), ("week", "W-SUN")])
def test_time_never_cuts_through_equal_times_or_periods(per, frequency):
    rows = payments()
    rows = rows if per else rows.assign(at=rows["at"].dt.floor("D"))
    capacity = per and {"alerts": 5, "per": per, "mode": "top"}
    parts = split(rows, data={"time": "at"}, capacity=capacity)[1]
    periods = [p["at"].dt.to_period(frequency).nunique() for p in (rows, *parts.values())]
    assert periods[0] == sum(periods[1:])


def test_dates_and_a_gap_account_for_every_row():
    rows = payments()
    cuts = {"validation_from": "2024-02-15", "test_from": "2024-03-15", "gap": "7d"}
    dataset, parts = split(rows, data={"time": "at"}, split=cuts)
    assert len(parts["train"]) == (rows["at"] < "2024-02-08").sum()
    assert len(parts["validation"]) == rows["at"].between("2024-02-15", "2024-03-08").sum()
    assert len(parts["test"]) == (rows["at"] >= "2024-03-15").sum()
    assert dataset.accounts().gap == len(rows) - sum(map(len, parts.values()))


@pytest.mark.parametrize(
    ("key", "sizes"), [("test_from", [750, 250, 1000]), ("validation_from", [1000, 500, 500])]
)
def test_one_date_leaves_the_other_cut_to_the_sizes(key, sizes):
    rows = payments()
    parts = split(rows, data={"time": "at"}, split={key: str(rows["at"][1000])})[1]
    assert [len(part) for part in parts.values()] == sizes


def test_a_date_is_midnight_in_the_plans_zone():
    rows = payments().assign(at=lambda f: f["at"].dt.tz_localize("UTC"))
    parts = split(
        rows, data={"time": "at", "timezone": "Asia/Tokyo"}, split={"test_from": "2024-03-15"}
    )[1]
    assert len(parts["test"]) == (rows["at"] >= pd.Timestamp("2024-03-15", tz="Asia/Tokyo")).sum()


def test_an_empty_split_is_an_error():
    with pytest.raises(InputError, match="test split has no rows"):
        split(payments(), data={"time": "at"}, split={"test_from": "2030-01-01"})


def test_capacity_refuses_splits_that_share_a_period():
    with pytest.raises(InputError, match="whole months"):
        capacity = {"alerts": 5, "per": "month", "mode": "top"}
        split(payments(), data={"time": "at"}, split={"by": "order"}, capacity=capacity)
