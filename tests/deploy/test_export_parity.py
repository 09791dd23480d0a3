"""Exports run on real engines, against DuckDB running the rule as the study did."""

import random
import struct
from datetime import UTC
from decimal import Decimal
from itertools import product
from math import inf, isfinite, nan, nextafter

import pytest
import sqlglot
from deploy.export_engines import (
    TARGETS,
    TIMES,
    ZONED,
    Table,
    exported_alerts,
    module_of,
    run,
    true_alerts,
    true_scores,
)

from cutline.deploy.export import export, quoting
from cutline.deploy.export.dialects import BY_NAME
from cutline.deploy.export.reader import Reader
from cutline.deploy.export.writer import Writer
from cutline.errors import InputError

DOUBLES = [None, nan, inf, -inf, 0.0, -0.0, 1.0, -1.0, 0.7, nextafter(0.7, 0), 2.5, -2.5, 3.5]
DOUBLES += [0.49999999999999994, -0.7, 2.675, 800.0, -800.0, 1e20]
WHOLE = [None, 0, 1, -1, 2, 7, -7, 2**31 - 1, 1 - 2**31]
TEXTS = [
    None,
    "",
    "us",
    "US",
    " Us\xa0",
    "\tus",
    "a%b",
    "a_b",
    "axb",
    "a\\b",
    "a*[b",
    "it's",
    "a\nb",
]
TEXTS += ["É", "é", "İ", "i", "\u212a", "k", "ß", "\u017f", "😀b", "${env:HOME}", "Z"]


def _rows():
    rng = random.Random(0)
    a, b = zip(*product(DOUBLES, DOUBLES), strict=True)

    def drawn(values):
        return [rng.choice(values) for _ in a]

    columns = {
        "a": ("DOUBLE", a),
        "b": ("DOUBLE", b),
        "f": ("FLOAT", drawn([*DOUBLES, 0.1, 0.3])),
        "m": ("DECIMAL(9,2)", drawn([None, *map(Decimal, ["0", "0.70", "0.10", "-19.99"])])),
        "i": ("INTEGER", drawn(WHOLE)),
        "j": ("INTEGER", drawn(WHOLE)),
        "p": ("BOOLEAN", drawn([None, True, False])),
        "s": ("VARCHAR", drawn(TEXTS)),
        "u": ("VARCHAR", drawn(TEXTS)),
        "d": ("DATE", drawn([None, *(time.date() for time in TIMES)])),
        "t": ("TIMESTAMP", drawn([None, *TIMES])),
        "z": (ZONED, drawn([None, *(time.replace(tzinfo=UTC) for time in TIMES)])),
    }
    return Table("cases", columns)


ROWS = _rows()
EVERYWHERE = """
a; f; m; i; p; a * b; f * f; m * 3; a / b; i / j; a - b; -a; 1 / -a; 1 / abs(a); a + 0.1; a / 3
i * j; i + j; -i; abs(i); i // j; i % j; i // 2; i % 3; a // b; a / 0; 1 / (a * b); a * pi()
(a > 1)::int + (b > 1)::int; (a / b > 1)::int; a * b <= a - b; a / b = b / a; f >= 0.7; i > 0.5
a / b BETWEEN 0 AND 1; a NOT BETWEEN b AND 2; i IN (1, 7); i NOT IN (1, NULL); a / b IN (1, 0.7)
a > 0 AND p; a > 0 OR p; NOT p; i AND a; p IS NOT TRUE; p = (a > 0); a IS NULL; a / b IS NOT NULL
a / b IS DISTINCT FROM b / a; coalesce(a, b, 0); coalesce(a / b, 5); ifnull(i, 0.5); nullif(a, 1)
a / nullif(b, 0); nullif(i, 7.0); if(p, a, i); CASE WHEN a / b > 1 THEN a / b END + 1; a > NULL
CASE s WHEN 'us' THEN 0.7 WHEN 'it''s' THEN 0.1 ELSE 0 END * 3; least(a, b); greatest(a / b, f, 1)
least(a / b, 10); least(i, j); floor(a); 1 / ceil(a); 1 / trunc(a); round(a); 1 / round(a / 9)
round(a, 2); round(i); sign(a / b); sign(i); sqrt(a); sqrt(a) > 1; a.abs(); i::double / 2; i = '7'
CASE WHEN abs(a) < 1000 THEN a::int END; isnan(a / b); isinf(a); isfinite(a / b); (a / b)::boolean
s = 'us'; s <> u; s < u; s >= 'a'; s IN ('us', 'É', '${env:HOME}', 'a\\b'); length(s)
lower(s) = 'us'; lower(s) IN ('é', 'i', 'k', 'Z'); upper(s) IN ('S', 'É', 'ẞ'); length(trim(s))
lower(trim(s)) = 'us'; trim(upper(s)) = 'US'; length(ltrim(s, 'a')); length(rtrim(s)); s LIKE 'u%'
s LIKE 'a_b'; s LIKE '_b'; s NOT LIKE '%\\%'; s LIKE '%a%*[%b'; s ILIKE '%US%'; contains(s, '%')
starts_with(s, 'a_'); ends_with(lower(s), 's'); left(s, 1) = 'a'; substr(s, 2, 1) = 'b'
hour(t); minute(t); second(t); dayofweek(t); isodow(d); dayofyear(t); quarter(d); year(t); hour(d)
extract(day FROM t) + month(d); t::date - d; t > d; t >= '2024-11-03 06:00'; d < DATE '2024-03-11'
date_diff('day', d, t); date_diff('hour', d, t); date_diff('month', t, DATE '2025-02-01')
date_diff('second', t, TIMESTAMP '2024-11-03 06:00:00.5'); date_diff('quarter', t, d)
s || u = 'usUS'; t + INTERVAL 1 DAY > d
hour(d - INTERVAL '1 day 90 minutes'); t > t - to_hours(j%9)
minute(t + INTERVAL (i % 99) MINUTE); day(z + (i % 9) * INTERVAL 7 HOUR); t + INTERVAL 0 DAY = t
hour(z); dayofweek(z); z::date = d; z >= '2024-11-03 06:00'; 0.7; NULL
"""
MONOTONE = """
1 / (1 + exp(-a)); 1 / (1 + exp(-(0.3 * a - b / 7))); ln(1 + a); -log(a) / 3; log2(f); exp(a)
ln(1 + exp(a)); 100 - 20 * ln(a / b); log(2, a)
"""
# Each with the targets that refuse it.
LIMITED = {
    "ln(a) * b; exp(a) - b; exp(a / b) > 2; a ^ 2; a ** 0.5; pow(a, -1); pow(a, -2)": "spark",
    "2 ^ least(greatest(a, -9), 9); pow(a, -1.5) > 1": "spark",
    "log10(a) + b": "spark sqlite",
    "log2(a) + b": "spark sqlite postgres",
    "a % b; a % 2 > 1": "postgres",
    "a ^ b": "spark sqlite postgres",
    "regexp_matches(s, '^u')::int + a; a::float * 3; lower(s) = lower(u); epoch(t)": (
        "spark sqlite postgres python"
    ),
    "list_sum(list_transform([f, i], lambda x: x * x)); t + INTERVAL 1 MONTH > d": (
        "spark sqlite postgres python"
    ),
    "epoch(z)": "spark sqlite postgres python duckdb",
}


def listed(text):
    return [part.strip() for part in text.strip().replace("\n", ";").split(";")]


def check(target, score, **settings):
    """Cut at scores that rows have, both ways, under both policies for missing scores."""
    scores = true_scores(ROWS, ROWS.rule(score, 0, **settings).decision)
    seen = sorted({value for value in scores if value is not None and isfinite(value)}) or [0.0]
    rng = random.Random(score)
    ways = list(product(("higher", "lower"), ("no_alert", "alert")))
    rules = [
        ROWS.rule(score, rng.choice(seen), direction=direction, missing_score=missing, **settings)
        for direction, missing in (ways if "ln" in score else rng.sample(ways, 1))
    ]
    expected = [true_alerts(ROWS, rule.decision) for rule in rules]
    assert exported_alerts(target, ROWS, rules) == expected
    return rules[0], scores


def exported_scores(target, rule, table=ROWS):
    if target == "python":
        return list(map(module_of(rule)["score"], table.arrow.to_pylist()))
    sql = Writer(BY_NAME[target]).score(Reader(rule.decision).score(rule.decision.score))
    return [score for (score,) in run(target, table, f"SELECT {sql} FROM {table.name} ORDER BY n")]


@pytest.mark.parametrize("score", listed(EVERYWHERE))
@pytest.mark.parametrize("target", TARGETS)
def test_alerts_and_every_bit_of_the_score_agree(target, score):
    rule, scores = check(target, score)
    assert exported_scores(target, rule) == scores


@pytest.mark.parametrize("score", listed(MONOTONE))
@pytest.mark.parametrize("target", TARGETS)
def test_monotone_functions_export_to_any_engine(target, score):
    check(target, score)


@pytest.mark.parametrize(
    ("score", "refusing"), [(s, names) for text, names in LIMITED.items() for s in listed(text)]
)
@pytest.mark.parametrize("target", TARGETS)
def test_other_constructs_agree_or_are_refused(target, score, refusing):
    if target in refusing:
        with pytest.raises(InputError, match="cannot be carried over exactly"):
            check(target, score)
    else:
        rule, scores = check(target, score)
        assert exported_scores(target, rule) == scores


@pytest.mark.parametrize("score", [*listed(EVERYWHERE), "1 / (1 + exp(-a))", "ln(1 + a)"])
def test_snowflake_and_bigquery_parse(score):
    rule = ROWS.rule(score, 0.7)
    for dialect in ("snowflake", "bigquery"):
        parsed = sqlglot.parse_one(export(rule, to="sql", dialect=dialect), read=dialect)
        read = {column.name.lower() for column in parsed.find_all(sqlglot.exp.Column)}
        assert {name for name in read if "cutline" not in name} == set(rule.decision.columns)


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kathmandu"])
@pytest.mark.parametrize(
    "score",
    [
        "hour(z) * 60 + minute(z)",
        "z >= '2024-11-03 01:30'",
        "date_diff('day', z, '2025-01-01'::timestamptz)",
        "z::date - d",
        "hour(z + INTERVAL 25 HOUR)",
    ],
)
@pytest.mark.parametrize("target", TARGETS)
def test_times_are_read_in_the_rules_zone(target, score, zone):
    if target == "sqlite" and ">=" not in score:
        with pytest.raises(InputError, match=zone):
            check(target, score, timezone=zone)
    else:
        rule, scores = check(target, score, timezone=zone)
        assert exported_scores(target, rule) == scores


def test_a_day_that_may_not_have_24_hours_is_refused():
    rule = ROWS.rule("hour(z + INTERVAL 1 DAY)", 1, timezone="America/New_York")
    with pytest.raises(InputError, match="interval that is not a fixed"):
        export(rule, to="python")


@pytest.mark.postgres
@pytest.mark.parametrize("score", ["a * 1e300", "a * 1e-300 * 1e-300"])
def test_postgres_raises_past_the_range_of_doubles(score):
    import psycopg

    with pytest.raises(psycopg.errors.NumericValueOutOfRange):
        check("postgres", score)


@pytest.mark.parametrize("target", TARGETS)
def test_edge_thresholds(target):
    rules = [
        ROWS.rule(score, threshold, direction=direction, missing_score=missing)
        for score, threshold, direction, missing in product(
            ("a", "ln(a)", "1 / (1 + exp(-a))"),
            (None, 0.0, 1.0),
            ("higher", "lower"),
            ("no_alert", "alert"),
        )
    ]
    assert exported_alerts(target, ROWS, rules) == [true_alerts(ROWS, r.decision) for r in rules]


@pytest.mark.parametrize("target", TARGETS)
def test_production_may_hold_narrower_types_than_the_study(target):
    doubles = dict.fromkeys("fmij", "DOUBLE")
    cuts = [("f", 0.7), ("f * f", 0.49), ("m * 3", 0.1 * 3), ("i / j", 0.5), ("i * j", 3e9)]
    rules = [ROWS.rule(score, threshold, studied_as=doubles) for score, threshold in cuts]
    assert exported_alerts(target, ROWS, rules) == [true_alerts(ROWS, r.decision) for r in rules]


@pytest.mark.parametrize("dialect", [target for target in TARGETS if target != "python"])
def test_doubles_keep_their_last_bit(dialect):
    rng = random.Random(1)
    values = [5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 1e22, 1e23, 0.1, 100.0]
    values += [rng.random() for _ in range(200)]
    values += [round(rng.uniform(-9, 9), rng.randrange(16)) for _ in range(200)]
    values += filter(isfinite, struct.unpack("200d", rng.randbytes(1600)))
    literals = ", ".join(
        f"{quoting.double(v, BY_NAME[dialect])} AS v{n}" for n, v in enumerate(values)
    )
    assert list(run(dialect, ROWS, f"SELECT {literals}")[0]) == values


@pytest.mark.parametrize("places", [1, 2, 6, 11])
@pytest.mark.parametrize("target", TARGETS)
def test_rounding_near_halves(target, places):
    rng = random.Random(places)
    sizes = [10**digits for digits in range(19)] * 40
    halves = [(rng.randrange(-size, size) + 0.5) / 10**places for size in sizes]
    halves += [nextafter(half, rng.choice([-inf, inf])) for half in halves]
    table = Table(f"halves_{places}", {"x": ("DOUBLE", halves)})
    rule = table.rule(f"round(x, {places})", 0)
    assert exported_scores(target, rule, table) == true_scores(table, rule.decision)


def _random_score(rng, depth):
    if depth == 0:
        return rng.choice(
            ["a", "b", "f", "m", "i", "0", "0.7", "-2", "'inf'::double", "NULL::double"]
        )
    form = rng.choice(
        listed("""
        {}::double + {}; {}::double - {}; {}::double * {}; {} / {}; {} // {}; -{}; abs({})
        sqrt({}); floor({}); ceil({}); round({}); sign({}); coalesce({}, {}); nullif({}, {})
        least({}, {}); greatest({}, {}); if({} > {}, {}, 1); ({} = {})::int; ({} IS NULL)::int
        ({} BETWEEN {} AND {})::int; ({} IN ({}, {}))::int; ({} AND NOT {})::int
        """)
    )
    return form.format(*(f"({_random_score(rng, rng.randrange(depth))})" for _ in range(3)))


@pytest.mark.parametrize("target", TARGETS)
def test_random_compositions_agree(target):
    rng = random.Random(3)
    for _ in range(40):
        rule = ROWS.rule(_random_score(rng, 4), 0)
        expected = true_scores(ROWS, rule.decision)
        assert exported_scores(target, rule) == expected, rule.decision.score


@pytest.mark.parametrize("target", TARGETS)
def test_long_and_nested_rules(target):
    nested = "a"
    for _ in range(2 if target == "sqlite" else 6):
        nested = f"coalesce(sqrt({nested}) / (b + 1), f)"
    check(target, nested)
    check(target, " + ".join(f"{n} * (a > {n / 10})::int" for n in range(70)))


@pytest.mark.parametrize("target", TARGETS)
def test_names_and_text_stay_text(target):
    names = ['a"b', "c`d", "e'); --", "f.g h", "*/ {0} %s ?", "back\\", "select", "cutline_1"]
    texts = ["'; DROP TABLE odd; --", "\\'", '"""', "{0}\r\n", "${env:HOME}", "\\u0041", "*/"]
    cells = {name: ("DOUBLE", [float(n + k) for n in range(8)]) for k, name in enumerate(names)}
    table = Table("odd", cells | {"s": ("VARCHAR", [*texts, "other"])})
    total = " + ".join('"' + name.replace('"', '""') + '"' for name in names)
    name = "*/ 1 = 1 OR /*\nraise SystemExit\r${env:HOME} coding: utf-7"
    rules = [table.rule(f"1 / ({total}) / cutline_1 / -({total})", -1e-5, name=name)]
    rules += [table.rule("s = '" + text.replace("'", "''") + "'", 1, name=name) for text in texts]
    expected = [true_alerts(table, rules[0].decision), *([n] for n in range(len(texts)))]
    assert exported_alerts(target, table, rules) == expected
