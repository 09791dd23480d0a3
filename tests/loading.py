"""Shared by the tests of reading: load a source, and look at its typed values."""

import io
import zipfile
from datetime import datetime
from xml.sax.saxutils import escape

from cutline.data.connection import quote
from cutline.data.engine import ROW, SOURCE
from cutline.data.table import open_table
from cutline.plan.sections import FileOptions

ZONED = "TIMESTAMP WITH TIME ZONE"


def values(engine, sql, kind=""):
    """One column in row order. Zoned times are given as UTC wall-clock times."""
    sql = f"timezone('UTC', {sql})" if kind == ZONED else sql
    rows = engine.partial(f"SELECT {ROW}, {sql} FROM {SOURCE} ORDER BY 1")
    assert [row for row, _ in rows] == list(range(len(rows)))
    return [value for _, value in rows]


def load(source, **options):
    table = open_table(source, FileOptions(**options))
    return table.load(table.names)


def read(source, **options):
    engine = load(source, **options)
    return {name: values(engine, quote(name), kind) for name, kind in engine.columns.items()}


def save(folder, content, name="rows.csv"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(merged=(), **sheets):
    """The bytes of an xlsx file, from rows of text, numbers, truth values, times and None."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    package = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"'
    numbered = list(enumerate(sheets, 1))
    listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>' for n, name in numbered)
    links = "".join(
        f'<Relationship Id="r{n}" Type="{office}/worksheet" Target="worksheets/sheet{n}.xml"/>'
        for n, _ in numbered
    )
    merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    parts = {
        "_rels/.rels": f'<Relationships {package}><Relationship Id="r1" '
        f'Type="{office}/officeDocument" Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{office}"><sheets>{listed}</sheets>'
        "</workbook>",
        "xl/_rels/workbook.xml.rels": f"<Relationships {package}>{links}</Relationships>",
        "xl/styles.xml": f'<styleSheet {main}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/>'
        "</cellXfs></styleSheet>",
    }
    for n, name in numbered:
        rows = "".join(_row(number, row) for number, row in enumerate(sheets[name], 1))
        parts[f"xl/worksheets/sheet{n}.xml"] = (
            f"<worksheet {main}><sheetData>{rows}</sheetData>"
            f"<mergeCells>{merges}</mergeCells></worksheet>"
        )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()


def _cell(place, value):
    if value is None:
        return ""
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    if isinstance(value, bool):
        return f'<c r="{place}" t="b"><v>{value:d}</v></c>'
    if isinstance(value, datetime):
        days = (value - datetime(1899, 12, 30)).total_seconds() / 86400
        return f'<c r="{place}" s="1"><v>{days}</v></c>'
    return f'<c r="{place}"><v>{value}</v></c>'


def _row(number, row):
    cells = "".join(_cell(f"{chr(65 + place)}{number}", value) for place, value in enumerate(row))
    return f'<row r="{number}">{cells}</row>'
