"""Patterns, spaces and letter case, fixed here because every engine has its own idea of them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from cutline.data.connection import Database
from cutline.deploy.export.terms import Term, constant, predicate

# Unicode's space separators, which DuckDB's trim removes.
_SPACES = " \xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u202f\u205f\u3000"
_TRIMS = ("trim", "ltrim", "rtrim")
_LAST_CASED = 0x1FFFF
_SEARCHES = {
    "contains": "%{}%",
    "starts_with": "{}%",
    "prefix": "{}%",
    "^@": "{}%",
    "ends_with": "%{}",
    "suffix": "%{}",
}


def call(name: str, args: list[Term]) -> Term | None:
    """A function whose first argument is text, if it can be translated."""
    subject, *rest = args
    settings = [arg.value if arg.op == "constant" else None for arg in rest]
    match name, settings:
        case (("lower" | "upper"), []):
            return Term(name, "text", (subject,))
        case (("length" | "len"), []):
            return Term("length", "int", (subject,))
        case _, [] if name in _TRIMS:
            return Term(name, "text", (subject, constant(_SPACES, "text")))
        case _, [str()] if name in _TRIMS:
            return Term(name, "text", tuple(args))
        case "||", _ if rest[0].kind == "text":
            return Term("concat", "text", tuple(args))
        case "left", [int(length)] if length >= 0:
            return Term("substring", "text", (subject, constant(1, "int"), *rest))
        case (("substr" | "substring"), [int(start), int(length)]) if start > 0 and length >= 0:
            return Term("substring", "text", tuple(args))
        case (("~~" | "!~~" | "~~*" | "!~~*"), [str(pattern)]):
            if name.endswith("*"):
                subject, pattern = Term("lower", "text", (subject,)), _lowered(pattern)
            found = _like(subject, pattern.replace("\\", "\\\\"))
            return predicate("not", found) if name.startswith("!") else found
        case _, [str(sought)] if name in _SEARCHES:
            return _like(subject, _SEARCHES[name].format(_escaped(sought)))
    return None


def _like(term: Term, pattern: str) -> Term:
    """A match against a LIKE pattern in which a backslash makes the next character literal."""
    letters = respell(pattern, {"%": "", "_": ""}, str)
    return Term("like", "bool", (against(term, letters),), pattern)


def _escaped(text: str) -> str:
    """The pattern that matches only `text`."""
    return re.sub(r"[\\%_]", r"\\\g<0>", text)


def respell(pattern: str, wildcards: Mapping[str, str], literal: Callable[[str], str]) -> str:
    """A pattern in another notation."""
    tokens = re.findall(r"\\?.", pattern, flags=re.DOTALL)
    return "".join(wildcards[t] if t in wildcards else literal(t[-1]) for t in tokens)


def against(term: Term, letters: str) -> Term:
    """`term` as it must be to compare it with text made of `letters`.

    Only the changes of case to or from those letters can affect the result, so `lower` and `upper`
    become a short table, which does not depend on the engine's locale.
    """
    if term.op in _TRIMS:
        subject, trimmed = term.args
        return replace(term, args=(against(subject, letters + trimmed.value), trimmed))
    if term.op not in ("lower", "upper"):
        return term
    wanted = set(letters)
    table = {old: new for old, new in _changes(term.op).items() if wanted & {old, new}}
    return replace(term, value=table)


def _lowered(text: str) -> str:
    return text.translate(str.maketrans(_changes("lower")))


@cache
def _changes(function: str) -> dict[str, str]:
    query = f"""
        SELECT chr(code::INTEGER) AS old, {function}(old) AS new
        FROM range(1, {_LAST_CASED}) AS codes(code)
        WHERE CASE WHEN code NOT BETWEEN 55296 AND 57343 THEN old <> new END -- no surrogates
    """
    return dict(Database().connection.execute(query).fetchall())
