"""A document as GitHub's Markdown. Charts are left out."""

import re
from collections.abc import Iterable

from cutline.views.format import plain
from cutline.views.report.blocks import (
    Block,
    Bullets,
    Cell,
    Code,
    Document,
    Figures,
    Row,
    Table,
    Text,
    as_cell,
)

_MARKUP = re.compile(
    r"[\\`*\[\]|~$#!&]|<(?![ =])|(?<![^\W_])_|_(?![^\W_])|^>|^[-+](?![\d.])|(?<=\d)[.)](?= |$)"
)
# GitHub makes links of these even when they are escaped, but not across a word joiner.
_LINKS = re.compile(r"@|:(?=//)|\bwww(?=\.)|#(?=\d)", re.I)


def markdown(document: Document) -> str:
    status = document.status
    parts = [
        f"# {_escaped(document.title)}",
        f"**{_escaped(status.text)}.** {_escaped(status.note)}",
    ]
    parts += _blocks(document.summary)
    for section in document.sections:
        if written := _blocks(section.blocks):
            scope = f" ({section.scope})" if section.scope else ""
            parts += [f"## {_escaped(section.title + scope)}", *written]
    return "\n\n".join([*parts, _escaped(document.footer)]) + "\n"


def _blocks(blocks: Iterable[Block]) -> list[str]:
    return list(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Text():
            return _escaped(block.text)
        case Code():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            return f"{fence}text\n{plain(block.text, lines=True)}\n{fence}"
        case Bullets():
            return "\n".join(f"- {_escaped(item)}" for item in block.items)
        case Figures():
            row = Row(list(block.values.values()))
            return _table(Table(list(block.values), [row], "<" * len(block.values)))
        case Table():
            return _table(block)
    return ""


def _table(table: Table) -> str:
    lines = [
        list(map(_escaped, table.header)),
        ["---" if side == "<" else "--:" for side in table.align],
        *([_cell(as_cell(cell)) for cell in row.cells] for row in table.rows),
    ]
    title = f"**{_escaped(table.title)}**\n\n" if table.title else ""
    return title + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(cell: Cell) -> str:
    text = f"**{_escaped(cell.text)}**" if cell.tone == "bad" else _escaped(cell.text)
    return f"{text} ({_escaped(cell.note)})" if cell.note else text


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _LINKS.sub("\\g<0>\u2060", plain(text).strip()))
