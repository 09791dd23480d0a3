"""Small studies whose answers were worked out by hand. Each stands for a kind of fault."""

import pytest
from studies import write_study

F1 = 'goal.maximize = "f1"\n'
RECALL = 'goal.maximize = "recall"\n'
DAYS = (
    "t,s,y|2025-05-05 08:00,30,{}|2025-05-05 09:00,40,0|2025-05-05 10:00,60,1"
    "|2025-05-05 11:00,50,1|2025-05-06 08:00,20,1|2025-05-06 09:00,10,0"
)


def requiring(text, goal=RECALL):
    return f'{goal}goal.require = ["{text}"]\n'


def capped(mode):
    return RECALL + f'data.time = "t"\ncapacity = {{ alerts = 2, per = "day", mode = "{mode}" }}'


CHOICES = {
    "precision dips and recovers": (
        "s,y|9,1|8,0|7,1|6,1|5,0",
        requiring("precision >= 0.75"),
        {"threshold": 6, "validation.tp": 3},
    ),
    "equal scores go together": (
        "s,y|5,1|3,1|3,0|3,0|1,0",
        requiring("alerts <= 3"),
        {"threshold": 5, "validation.metrics.alerts": 1},
    ),
    "a threshold inside a run of positives": (
        "s,y|8,1|7,1|6,1|1,0",
        requiring("alerts <= 2"),
        {"threshold": 7},
    ),
    "an outlier": ("s,y|0.1,0|0.2,0|0.3,1|1e12,1", F1, {"threshold": 0.3}),
    "a tie that floats would break": (
        "s,y|60,1|50,1|40,0|30,1|20,0|10,0",
        'goal.maximize = "youden"',
        {"threshold": 50},
    ),
    "a tie to the loosest": (
        "s,y|8,1|6,0|4,0|2,1",
        F1 + 'search.ties = "loosest"',
        {"threshold": 2},
    ),
    "a tie keeps free positives": (
        "s,y|9,1|8,1|7,0|6,1",
        requiring("recall >= 0.3", 'goal.maximize = "precision"\n'),
        {"threshold": 8},
    ),
    "no alerts can win": (
        "s,y|5,0|4,0|3,0|2,1|1,0",
        'goal.maximize = "accuracy"',
        {
            "threshold": None,
            "validation.metrics.accuracy": 0.8,
            "validation.metrics.precision": None,
        },
    ),
    "a grid is decimal": (
        "s,y|0.8,1|0.3,1|0.29,0",
        F1 + "search.thresholds = { from = 0.1, to = 0.5, step = 0.1 }",
        {"threshold": 0.3, "validation.tp": 2, "validation.fp": 0},
    ),
    "the edge of a grid": (
        "s,y|0.8,1|0.7,0|0.1,0",
        F1 + "search.thresholds = [0.1, 0.2]",
        {"candidates.s.on_grid_edge": True},
    ),
    "lower alerts": (
        "s,y|0,1|10,1|20,0",
        F1 + 'rules.new = { score = "s", direction = "lower" }',
        {"threshold": 10, "direction": "lower", "condition": "s <= 10"},
    ),
    "a scorecard": (
        "a,b,y|5,5,1|5,0,0|0,5,0",
        F1 + 'rules.points = "(a > 1)::int + (b > 1)::int"',
        {"threshold": 2},
    ),
    "a condition scores one": ("s,y|5,1|0,0", F1 + 'rules.big = "s > 1"', {"threshold": 1}),
    "a column with a hyphen": (
        "days 30-59,y|2,1|0,0",
        F1 + 'rules.late = "days 30-59"',
        {"threshold": 2},
    ),
    "rules tie by name": (
        "s,y|3,1|1,0",
        F1 + 'rules.b = "s"\nrules.a = "s + 10"',
        {"rule": "a", "threshold": 13},
    ),
    "NaN does not alert": (
        "s,y|7,1|NaN,1|nan,1|1,0",
        RECALL + "search.thresholds = [5]",
        {"validation.tp": 1, "validation.fn": 2, "validation.missing_scores": 2},
    ),
    "missing scores can alert": (
        "s,y|7,1|NA,1|,0|,0|1,0",
        RECALL + 'search.thresholds = [5]\ndata.missing_score = "alert"',
        {"validation.tp": 2, "validation.fp": 2, "validation.missing_scores": 3},
    ),
    "division by zero": (
        "a,b,y|5,0,1|0,0,1|9,2,1|1,2,0",
        F1 + 'rules.ratio = "a / b"',
        {"threshold": 4.5, "validation.tp": 2, "validation.missing_scores": 1},
    ),
    "unknown labels": (
        "s,y|9,1|8,0|7,|6,NA|1,0",
        RECALL + "search.thresholds = [5]",
        {
            "validation.fp": 1,
            "validation.unlabelled": 2,
            "validation.precision_range": [0.25, 0.75],
        },
    ),
    "labels as typed": ("s,y|9,YES|8, yes |2,No|1,no", F1, {"threshold": 8, "validation.tp": 2}),
    "listed negatives": (
        "s,y|9,Fraud|8,open|2,ok|1,refund",
        F1 + 'data.positive = "fraud"\ndata.negative = ["ok", "refund"]',
        {"validation.tn": 2, "validation.unlabelled": 1},
    ),
    "zero as the positive": ("s,y|9,0|1,1", F1 + "data.positive = 0", {"validation.metrics.f1": 1}),
    "a spreadsheet's export": (
        "Report for May||s;y|0,8;1|0,55;1|;|0,3;0",
        F1,
        {"threshold": 0.55, "validation.rows": 3},
    ),
    "sampled negatives": (
        "s,y,w|9,1,1|8,0,20|7,1,1|6,0,20",
        F1 + 'data.weight = "w"',
        {"threshold": 9},
    ),
    "weights are load": (
        "s,y,w|9,1,1|8,0,20|7,1,1|6,0,20",
        requiring("alerts <= 10") + 'data.weight = "w"',
        {"threshold": 9},
    ),
    "a cost for each row": (
        "s,y,amount|0.8,1,4|0.5,0,10|0.25,1,400",
        'goal.minimize = "cost"\ncosts = { tp = 5, fp = 5, fn = "amount" }\n'
        'rules.s = "s"\nrules.loss = "s * amount"',
        {"rule": "loss", "threshold": 100, "validation.metrics.cost": 9},
    ),
    "where": ("s,y|9,0|5,1|1,0", F1 + 'data.where = "s < 9"', {"rows.filtered": 1, "rows.rows": 3}),
    "capacity on average": (
        DAYS.format(1),
        capped("average"),
        {"threshold": 30, "validation.tp": 3},
    ),
    "capacity every day": (DAYS.format(1), capped("every"), {"threshold": 50, "validation.tp": 2}),
    "first come": (DAYS.format(0), capped("first_come"), {"threshold": 50, "validation.tp": 2}),
    "top": (
        DAYS.format(0),
        capped("top"),
        {"threshold": 20, "validation.tp": 3, "validation.fp": 0, "validation.dropped": 2},
    ),
}

REFUSALS = {
    "an impossible floor": ("s,y|9,0|5,1|1,0", requiring("precision >= 0.6"), 3, "precision 0.5"),
    "no positives": ("s,y|2,0|1,0", F1, 2, "no positive rows"),
    "a misplaced key": ("s,y|2,1|1,0", F1 + "split.maximize = 1", 2, "goal.maximize"),
    "a rule that reads the label": ("s,y|2,1|1,0", F1 + 'rules.r = "y.abs()"', 2, "label column"),
    "a baseline that reads the label": ("s,y|2,1|1,0", F1 + 'baselines.b = "Y = 1"', 2, "label"),
    "an unavailable column": ("s,y|2,1|1,0", F1 + 'data.unavailable = ["S"]', 2, "unavailable"),
    "a window": ("s,y|2,1|1,0", F1 + 'rules.rank = "rank() over (order by s)"', 2, "rules.rank"),
    "an unnamed positive": ("s,y|2,sick|1,well", F1, 2, "'sick', 'well'"),
    "a third label": ("s,y|3,a|2,b|1,c", F1 + 'data.positive = "a"', 2, "data.negative"),
    "a word among scores": ("s,y|3,1|low,0|1,0", F1, 2, "'low'"),
    "a repeated id": ("k,s,y|7,3,1|7,1,0", F1 + 'data.id = "k"', 2, "'7' more than once"),
    "a missing id": ("k,s,y|7,3,1|,1,0", F1 + 'data.id = "k"', 2, "data.id"),
    "a negative weight": ("w,s,y|1,3,1|-2,1,0", F1 + 'data.weight = "w"', 2, "-2"),
    "a missing cost": ("c,s,y|,3,1|2,1,0", F1 + 'costs.fn = "c"', 2, "costs.fn"),
    "a missing time": ("t,s,y|2024-01-01,3,1|,1,0", F1 + 'data.time = "t"', 2, "data.time"),
    "a score as a baseline": ("s,y|0.7,1|0,0", F1 + 'baselines.b = "s"', 2, "must be a condition"),
    "too few rows to certify": (
        "s,y|9,1|8,1|7,1|6,1|2,0|1,0",
        requiring("precision >= 0.9") + "goal.confidence = 0.95",
        3,
        "certif",
    ),
}


def at(document, path):
    for key in path.split("."):
        document = document[key]
    return document


@pytest.mark.parametrize(("rows", "lines", "expected"), CHOICES.values(), ids=CHOICES)
def test_choice(run, rows, lines, expected):
    plan = write_study(lines, validation=rows)
    found = run("select", plan, "--json").json
    assert {path: at(found, path) for path in expected} == expected
    assert found["condition"] in run("select", plan).out


@pytest.mark.parametrize(("rows", "lines", "code", "says"), REFUSALS.values(), ids=REFUSALS)
def test_refusal(run, rows, lines, code, says):
    ran = run("select", write_study(lines, validation=rows))
    assert (ran.code, ran.out) == (code, "")
    assert says in ran.err


def test_validation_can_move_the_threshold(run):
    plan = write_study(
        requiring("precision >= 0.9"), train="s,y|9,1|7,1|5,1|1,0", validation="s,y|8,1|6,0"
    )
    found = run("select", plan, "--json").json
    assert (found["threshold"], found["adjusted_on_validation"]) == (7, True)
    assert "in-sample" in run("select", plan).out


def test_the_test_does_not_retune(run):
    plan = write_study(F1, validation="s,y|9,1|5,1|1,0", test="s,y|6,1|7,0|4,1|3,1|2,1")
    run("select", plan)
    found = run("test", plan, "--json").json
    assert (found["status"], found["threshold"]) == ("final", 5)
    assert found["test"]["metrics"]["f1"] == pytest.approx(1 / 3)


def test_twelve_of_twelve_is_not_certainty(run):
    rows = "|".join(f"{score},1" for score in range(10, 22))
    plan = write_study(F1, validation="s,y|5,1|1,0", test=f"s,y|{rows}|0,0")
    run("select", plan)
    interval = run("test", plan, "--json").json["test"]["intervals"]["recall"]
    assert interval == pytest.approx([0.025 ** (1 / 12), 1])


@pytest.mark.parametrize(
    ("hits", "false_alerts", "verdict", "code", "strict_code"),
    [(40, 0, "met", 0, 0), (4, 1, "inconclusive", 0, 5), (1, 9, "failed", 5, 5)],
)
def test_verdicts_set_the_exit_code(run, hits, false_alerts, verdict, code, strict_code):
    rows = "|".join(f"{10 + n},{int(n < hits)}" for n in range(hits + false_alerts))
    plan = write_study(requiring("precision >= 0.8"), validation="s,y|5,1|1,0", test=f"s,y|{rows}")
    run("select", plan)
    ran = run("test", plan, "--json")
    assert (ran.code, ran.json["requirements"]) == (code, {"precision >= 0.8": verdict})
    assert run("test", plan, "--strict").code == strict_code


def test_users_text_cannot_steer_the_terminal(run):
    name = "[bold]x\\u001b[2J"
    plan = write_study(
        F1 + f'rules."{name}" = "s"\nreport.notes = ["{name}"]', validation="s,y|2,1|1,0"
    )
    out = run("select", plan).out
    assert "\x1b" not in out
    assert out.count("[bold]x\\x1b[2J") >= 3
