"""The design's rules for choosing a threshold, the slow way and in exact fractions."""

import math
import operator
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction

METRICS = {
    "accuracy": lambda c: ratio(c.tp + c.tn, c.tp + c.fp + c.fn + c.tn),
    "balanced_accuracy": lambda c: (ratio(c.tp, c.tp + c.fn) + ratio(c.tn, c.tn + c.fp)) / 2,
    "precision": lambda c: ratio(c.tp, c.tp + c.fp),
    "recall": lambda c: ratio(c.tp, c.tp + c.fn),
    "specificity": lambda c: ratio(c.tn, c.tn + c.fp),
    "npv": lambda c: ratio(c.tn, c.tn + c.fn),
    "fpr": lambda c: ratio(c.fp, c.tn + c.fp),
    "fnr": lambda c: ratio(c.fn, c.tp + c.fn),
    "f1": lambda c: f_beta(c, 1),
    "f2": lambda c: f_beta(c, 2),
    "f0.5": lambda c: f_beta(c, Fraction(1, 2)),
    "f1.3": lambda c: f_beta(c, Fraction(13, 10)),
    "youden": lambda c: ratio(c.tp, c.tp + c.fn) - ratio(c.fp, c.tn + c.fp),
    "mcc": lambda c: ratio(  # squared, keeping its sign, which keeps its order
        (c.tp * c.tn - c.fp * c.fn) * abs(c.tp * c.tn - c.fp * c.fn),
        (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn),
    ),
    "lift": lambda c: ratio(c.tp, c.tp + c.fp) / ratio(c.tp + c.fn, c.tp + c.fp + c.fn + c.tn),
    "alerts": lambda c: c.alerts,
    "alert_rate": lambda c: ratio(c.alerts, c.size),
    "cost": lambda c: c.cost,
    "net_benefit(0.1)": lambda c: ratio(c.tp - c.fp / 9, c.tp + c.fp + c.fn + c.tn),
}
MINIMIZED = {"fpr", "fnr", "alerts", "alert_rate", "cost"}
OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def ratio(top, bottom):
    return Fraction(top) / Fraction(bottom)


def f_beta(c, beta):
    return ratio((1 + beta**2) * c.tp, (1 + beta**2) * c.tp + beta**2 * c.fn + c.fp)


def exact(number):
    return Fraction(repr(number))


@dataclass
class Row:
    """Rows are listed in the order in which they arrive."""

    score: float
    label: int | None
    weight: float = 1
    amount: float = 0
    day: int = 0


@dataclass
class Terms:
    metric: str
    require: list[str] = field(default_factory=list)
    direction: str = "higher"
    ties: str = "strictest"
    missing_score: str = "no_alert"
    costs: dict | None = None  # each a number, or "amount"
    capacity: dict | None = None
    thresholds: list[float] | None = None

    @property
    def sign(self):
        return 1 if self.direction == "higher" else -1

    @property
    def goal(self):
        key = "minimize" if self.metric in MINIMIZED else "maximize"
        return {key: self.metric, "require": self.require}


@dataclass
class Outcome:
    tp: Fraction
    fp: Fraction
    fn: Fraction
    tn: Fraction
    alerts: Fraction
    size: Fraction
    cost: Fraction
    loads: list[Fraction]

    def value(self, metric):
        try:
            return METRICS[metric](self)
        except ZeroDivisionError:
            return None


def alerting(rows, threshold, terms):
    def passes(row):
        if math.isnan(row.score):
            return terms.missing_score == "alert"
        return threshold is not None and terms.sign * row.score >= terms.sign * threshold

    def priority(place):
        score = rows[place].score
        return (0, 0) if math.isnan(score) else (1, -terms.sign * score)

    places = [place for place, row in enumerate(rows) if passes(row)]
    mode = terms.capacity and terms.capacity["mode"]
    if mode not in ("first_come", "top"):
        return set(places)
    taken, kept = Counter(), set()
    for place in sorted(places, key=priority) if mode == "top" else places:
        taken[rows[place].day] += 1
        if taken[rows[place].day] <= terms.capacity["alerts"]:
            kept.add(place)
    return kept


def outcome(rows, threshold, terms):
    alerts = alerting(rows, threshold, terms)
    sums, loads = defaultdict(Fraction), defaultdict(Fraction)
    for place, row in enumerate(rows):
        alert, weight = place in alerts, exact(row.weight)
        sums["size"] += weight
        sums["alerts"] += weight * alert
        loads[row.day] += weight * alert
        if row.label is not None:
            cell = [["tn", "fp"], ["fn", "tp"]][row.label][alert]
            cost = (terms.costs or {}).get(cell, 0)
            sums[cell] += weight
            sums["cost"] += weight * exact(row.amount if cost == "amount" else cost)
    days = range(min(loads), max(loads) + 1)
    names = ("tp", "fp", "fn", "tn", "alerts", "size", "cost")
    return Outcome(*(sums[name] for name in names), [loads[day] for day in days])


def meets(found, terms, validation_size):
    for text in terms.require:
        metric, sign, number = text.split()
        bound, value = Fraction(number), found.value(metric)
        if metric in ("alerts", "cost"):
            bound *= found.size / validation_size
        if metric == "mcc":
            bound *= abs(bound)
        if value is None or not OPERATORS[sign](value, bound):
            return False
    capacity = terms.capacity or {"mode": None}
    if capacity["mode"] == "average":
        return found.alerts <= capacity["alerts"] * len(found.loads)
    if capacity["mode"] == "every":
        within = sum(load <= capacity["alerts"] for load in found.loads)
        return within >= exact(capacity.get("share", 1)) * len(found.loads)
    return True


def best(train, validation, terms, *, check_validation=True):
    """The threshold and its outcome on the fitting rows, or None if the rule is rejected."""
    fitting = train or validation
    size = sum(exact(row.weight) for row in validation)
    scores = {row.score + 0.0 for row in fitting if math.isfinite(row.score)}
    strictest_first = sorted(set(terms.thresholds or scores), key=lambda t: -terms.sign * t)
    sign = -1 if terms.metric in MINIMIZED else 1
    options = []
    for threshold in strictest_first if terms.thresholds else [None, *strictest_first]:
        found = outcome(fitting, threshold, terms)
        if found.value(terms.metric) is None or not meets(found, terms, size):
            continue
        if (
            train
            and check_validation
            and not meets(outcome(validation, threshold, terms), terms, size)
        ):
            continue
        options.append((threshold, found))
    if not options:
        return None
    top = max(sign * found.value(terms.metric) for _, found in options)
    tied = [each for each in options if sign * each[1].value(terms.metric) == top]
    kept = [
        (threshold, a)
        for threshold, a in tied
        if not any(b.tp >= a.tp and b.fp <= a.fp and (b.tp, b.fp) != (a.tp, a.fp) for _, b in tied)
    ]
    return kept[0 if terms.ties == "strictest" else -1]


SHAPES = {
    "few values": lambda draw, label: draw.randint(0, 3) + label,
    "rounded": lambda draw, label: round(draw.gauss(label, 1), 1),
    "continuous": lambda draw, label: draw.gauss(label, 1),
    "heavy tails": lambda draw, label: draw.choice([-1, 1]) * 10 ** draw.uniform(-300, 300),
    "crowded at 1": lambda draw, label: 1 - draw.randint(0, 40 - 20 * label) * 2**-53,
    "around zero": lambda draw, label: draw.choice([0.0, -0.0, 5e-324, -5e-324, 1e-310, label]),
}
REQUIREMENTS = [
    *("precision >= 0.5", "precision >= 0.6", "precision > 0.75", "recall >= 0.5", "recall > 0.8"),
    *(
        "fpr <= 0.2",
        "specificity >= 0.5",
        "npv >= 0.7",
        "alerts <= 6",
        "alerts >= 3",
        "lift >= 1.2",
    ),
    *("alert_rate < 0.5", "mcc >= 0.25", "f1 >= 0.5", "youden >= 0", "precision <= 0.8"),
]
COSTS = [
    {"fp": 1, "fn": 3},
    {"tp": 0.1, "fp": 0.1, "fn": 0.3},
    {"tp": 2, "fp": 2, "fn": "amount"},
    {"fp": "amount", "fn": 1, "tn": -0.5},
]


def random_terms(draw, metric, *, mode=None):
    terms = Terms(
        metric,
        draw.sample(REQUIREMENTS, draw.choice([0, 0, 1, 1, 2])),
        draw.choice(["higher", "higher", "lower"]),
        draw.choice(["strictest", "loosest"]),
        draw.choice(["no_alert", "alert"]),
    )
    if metric == "cost" or draw.random() < 0.15:
        terms.costs = draw.choice(COSTS)
        terms.require += ["cost <= 12"] * (draw.random() < 0.2)
    if draw.random() < 0.15:
        terms.thresholds = [draw.randint(-4, 8) / 2 for _ in range(4)]
    if mode:
        terms.capacity = {"alerts": draw.randint(1, 4), "per": "day", "mode": mode}
        if mode == "every":
            terms.capacity["share"] = draw.choice([1, 1, 0.75, 0.5])
    return terms


def random_rows(draw, terms, shape, *, weighted, first_day=0):
    """Rows of both classes, with missing and infinite scores and unknown labels among them."""
    labels = [1, 0, *draw.choices([0, 1, None], [5, 4, 0.5], k=draw.randint(1, 35))]
    draw.shuffle(labels)
    days = sorted(first_day + draw.choice([0, 0, 1, 1, 3]) for _ in labels)
    return [
        Row(
            draw.choice([math.nan, math.inf, -math.inf])
            if draw.random() < 0.05
            else terms.sign * float(SHAPES[shape](draw, label or 0)),
            label,
            draw.choice([0.1, 0.2, 0.3, 1, 2]) if weighted else 1,
            draw.choice([0, 0.1, 0.7, 2, 5]),
            day,
        )
        for label, day in zip(labels, days, strict=True)
    ]
