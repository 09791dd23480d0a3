"""A decision as a Python module that needs only the standard library."""

import ast
import inspect
import math
import re

from cutline.decision import Decision, ExportedRule
from cutline.deploy.export import runtime, text
from cutline.deploy.export.queues import Queue, queue_of
from cutline.deploy.export.reader import Reader
from cutline.deploy.export.terms import TIMES, Term, Untranslatable

_SHORT = 60  # longer code gets a line of its own
_NAMES = {"=": "eq", "<>": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_STATUS = {
    "untested": "UNTESTED. Its final test has not been opened.",
    "final": "tested once, on rows not used before.",
    "resplit": "tested, on rows that took part in an earlier selection.",
    "development": "tested for development only, on rows that had been opened before.",
}
# No text of the user's in the first two lines, where Python looks for an encoding.
_HEADER = """\
# A decision rule exported by cutline. To change it, change the plan and export again.
# Status: {status}
# Rule: {rule.rule!a}
# Score: {rule.decision.score!a}
# Plan SHA-256: {rule.plan_sha256!a}
# Data SHA-256: {rule.data_sha256!a}
# cutline version: {rule.version!a}
"""
_FUNCTIONS = '''\
THRESHOLD = {threshold}


def score(row):
    """The score of a mapping from column names to values, or None if it is missing."""
{steps}    return _float({score})


def alert(row):
    """Whether the row meets the rule's condition{caveat}."""
    value = score(row)
    return {missing} if value is None else {reached}


def alerts(rows):
    """Whether each row alerts{hint}."""
    return {alerts}
'''
_ENTRY = '''

def _entry(row):
    """The row's period, then its order in that period's queue."""
{steps}    time = {time}
    if time is None:
        raise ValueError("a row that alerts has no time, so it has no place in the queue")
    return {entry}
'''


def as_python(rule: ExportedRule) -> str:
    decision = rule.decision
    reader, body = Reader(decision), _Body()
    score = body.write(reader.score(decision.score))
    queue = queue_of(decision, reader)
    threshold = decision.threshold
    sign = ">=" if decision.direction == "higher" else "<="
    code = _FUNCTIONS.format(
        threshold=None if threshold is None else _number(float(threshold)),
        steps=body.steps,
        score=score,
        missing=decision.missing_score == "alert",
        reached=False if threshold is None else f"value {sign} THRESHOLD",
        caveat=". Only `alerts` applies the capacity" if queue else "",
        hint=", within the capacity. Pass whole periods" if queue else "",
        alerts=f"_queue((_entry(row) if alert(row) else None for row in rows), {queue.size})"
        if queue
        else "[alert(row) for row in rows]",
    )
    if queue:
        code += _entry(queue, decision)
    imports, helpers = _runtime_for(code)
    header = _HEADER.format(rule=rule, status=_STATUS[rule.status])
    return f"{header}\n{imports}\n\n{code}\n\n{helpers}\n"


def _entry(queue: Queue, decision: Decision) -> str:
    body = _Body()
    time = body.write(queue.time)
    entry = [body.write(queue.period)]
    if queue.top:
        best_first = "-" if decision.direction == "higher" else ""
        entry += ["score(row) is not None", f"{best_first}(score(row) or 0)"]
    entry.append("time")
    if queue.id:
        entry.append(body.write(queue.id))
    return _ENTRY.format(steps=body.steps, time=time, entry=", ".join(entry))


class _Body:
    """A function's statements. No operation raises, so all branches can be computed up front."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._written: dict[Term, str] = {}

    @property
    def steps(self) -> str:
        return "".join(self._lines)

    def write(self, term: Term) -> str:
        if term not in self._written:
            code = self._code(term)
            if len(code) > _SHORT:
                name = f"step_{len(self._lines) + 1}"
                self._lines.append(f"    {name} = {code}\n")
                code = name
            self._written[term] = code
        return self._written[term]

    def _code(self, term: Term) -> str:
        op, value = term.op, term.value
        args = list(map(self.write, term.args))
        match op:
            case "opaque":
                raise term.refusal
            case "column":
                return f"_{term.kind}(row[{value!a}])"
            case "constant" if value is not None and term.kind in TIMES:
                return f"_{term.kind}('{value}')"
            case "constant":
                return _number(value) if isinstance(value, float) else ascii(value)
            case "let" | "widen" | "moment" | "bytewise":
                return args[-1]
            case "lower" | "upper":
                if value is None:
                    raise Untranslatable(f"{op}, unless it is compared with fixed text,")
                op = "recase"
                args += [ascii("".join(value)), ascii("".join(value.values()))]
            case "like":
                args.append(ascii(_regex(value)))
            case "local":
                args.append(ascii(value))
        return f"_{_NAMES.get(op, op)}({', '.join(args)})"


def _number(value: float) -> str:
    return repr(value) if math.isfinite(value) else f"float('{value}')"


def _regex(pattern: str) -> str:
    """A LIKE pattern. Each middle piece takes its first match, so nothing backtracks."""
    first, *rest = text.respell(pattern, {"%": "\0", "_": "."}, _regex_letter).split("\0")
    middle = "".join(f"(?>.*?{piece})" for piece in rest[:-1])
    return f"{first}{middle}.*{rest[-1]}" if rest else first


def _regex_letter(letter: str) -> str:
    return r"\x00" if letter == "\0" else re.escape(letter)


def _runtime_for(code: str) -> tuple[str, str]:
    """The imports and definitions of `runtime` that `code` needs, in their own order."""
    source = inspect.getsource(runtime)
    lines = source.splitlines()
    needed = _names_in(ast.parse(code))
    imports, helpers = list[str](), list[str]()
    for statement in reversed(ast.parse(source).body):  # each is defined before its users
        match statement:
            case ast.Import(names=names) | ast.ImportFrom(names=names):
                statement.names = [alias for alias in names if alias.name in needed]
                if statement.names:
                    imports.append(ast.unparse(statement))
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                if name in needed:
                    needed |= _names_in(statement)
                    start = statement.lineno - len(getattr(statement, "decorator_list", ()))
                    helpers.append("\n".join(lines[start - 1 : statement.end_lineno]))
    return "\n".join(reversed(imports)), "\n\n\n".join(reversed(helpers))


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
