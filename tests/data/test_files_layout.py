"""Separators, encodings, headers and stray lines."""

import gzip

import pytest
from loading import load, read, save, values

from cutline.data.connection import quote
from cutline.data.table import VERBATIM, open_table
from cutline.errors import InputError
from cutline.plan.sections import FileOptions

CLEAN = "name,s,y\nZoë,0.5,1\nb,0.25,0\nc,2,1\n"
EXPECTED = {"name": ["Zoë", "b", "c"], "s": [0.5, 0.25, 2.0], "y": [1, 0, 1]}
# More rows than are looked at beforehand, so that what follows them is a surprise.
MANY = 300
LONG = "name,s,y\n" + "a,0.5,1\n" * MANY

FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "european": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no final newline": CLEAN.strip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ë", "e\u0308"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "gzip utf-16": gzip.compress(CLEAN.encode("utf-16"), mtime=0),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Scores, March\n\n" + CLEAN,
    "padded title": "Scores,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-03-01,\nRows,3,\nBy,ops,\n" + CLEAN,
    "comments": "# scores, by day\n# v2\n" + CLEAN,
    "group names": ",Model,Model\n" + CLEAN,
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "empty rows": CLEAN.replace("b,", ",,\n  \nb,") + ",,\n,\n",
    "repeated header": CLEAN.replace("b,", "\ufeffName, s,y\nb,"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "spaces": CLEAN.replace(",", " , "),
    "quoted after spaces": CLEAN.replace(",0.5", ', "0.5"'),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(tmp_path, form):
    assert read(save(tmp_path, FORMS[form])) == EXPECTED


def test_a_european_export_with_a_title(tmp_path):
    path = save(tmp_path, "Fraud, May\n\ns;y\n0,8;1\n;\n0,35;0\n")
    assert read(path) == {"s": [0.8, 0.35], "y": [1, 0]}


def test_details_as_wide_as_the_table(tmp_path):
    path = save(tmp_path, "Report,Scores\nRows,2\n\ns,y\n0.5,1\n0.25,0\n")
    assert read(path) == {"s": [0.5, 0.25], "y": [1, 0]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("s,y\nhigh,1\n2,0\n3,1\n", {"s": ["high", "2", "3"], "y": [1, 0, 1]}),
        ("s,y\n,1\n,0\n3,1\n4,1\n", {"s": [None, None, 3, 4], "y": [1, 0, 1, 1]}),
        ("s,y\n,a\nx,b\n3,a\n4,a\n", {"s": [None, "x", "3", "4"], "y": ["a", "b", "a", "a"]}),
        (",s\n0,0.5\n1,0.7\n", {"unnamed_1": [0, 1], "s": [0.5, 0.7]}),
        ("0,1,y\n.5,.7,a\n.5,.7,b\n", {"0": [0.5, 0.5], "1": [0.7, 0.7], "y": ["a", "b"]}),
        ("Notes,\na,b\nx,y\nz,\n", {"a": ["x", "z"], "b": ["y", None]}),
        ('t,s\n"a\r\n""b"", c",1\n5" pipe,2\n', {"t": ['a\r\n"b", c', '5" pipe'], "s": [1, 2]}),
        ("t,s\na;b,1\nc;d,2\n", {"t": ["a;b", "c;d"], "s": [1, 2]}),
        ("s,y\n,1\n\ns,y\n3,0\n4,0\n", {"s": [None, 3, 4], "y": [1, 0, 0]}),
        ("n,s\nAl Li,1\nBo Wu,\n", {"n": ["Al Li", "Bo Wu"], "s": [1, None]}),
        ("my score\n1\n\n2\n", {"my score": [1, 2]}),
        ("Title\ns,2024\n0.5,7\n0.7,8\n", {"s": [0.5, 0.7], "2024": [7, 8]}),
        ("m,s\nTotal,1\nShell,2\nTotal,3\n", {"m": ["Total", "Shell", "Total"], "s": [1, 2, 3]}),
        ('rowid,"a ""b"" c-d"\n7,8\n', {"rowid": [7], 'a "b" c-d': [8]}),
    ],
)
def test_no_row_is_mistaken_for_a_header_or_a_note(tmp_path, text, expected):
    assert read(save(tmp_path, text)) == expected


@pytest.mark.parametrize(
    "stray", ["", ",,", "   ", " , ,\t", "name,s,y", "\ufeffNAME,S,Y", "a,0.5,1\r"]
)
def test_stray_lines_far_down(tmp_path, stray):
    rows = read(save(tmp_path, f"{LONG}{stray}\nz,0.75,0\n"))
    assert rows["s"] == [0.5] * (MANY + stray.startswith("a")) + [0.75]


def test_a_row_is_not_empty_for_having_only_other_columns(tmp_path):
    table = open_table(save(tmp_path, LONG + ",,1\n,,\n"), FileOptions())
    assert values(table.load(["s"]), "s") == [0.5] * MANY + [None]


def test_a_quoted_cell_that_runs_past_the_first_lines(tmp_path):
    essay = "one, two\n" * MANY + "end"
    assert read(save(tmp_path, f't,s\n"{essay}",1\nb,2\n')) == {"t": [essay, "b"], "s": [1, 2]}


def test_settings(tmp_path):
    text = "Жук 0.5 1\nb 0.25 0\n".encode("cp1251")
    rows = read(save(tmp_path, text), encoding="cp1251", delimiter=" ", columns=("n", "s", "y"))
    assert rows == {"n": ["Жук", "b"], "s": [0.5, 0.25], "y": [1, 0]}


def test_a_byte_order_mark_on_a_file_with_no_header(tmp_path):
    path = save(tmp_path, "1,2\n3,4\n".encode("utf-8-sig"))
    assert read(path, columns=("a", "b")) == {"a": [1, 3], "b": [2, 4]}


@pytest.mark.parametrize("start", [CLEAN, LONG])
@pytest.mark.parametrize(
    ("end", "message"),
    [
        ("d,0.", "Line {} .* 2 of 3 cells"),
        ("d,0,5,1\n", "Line {} .* 4 of 3 cells"),
        ("(3 rows)\n", "Line {} .*note"),
        ('"d,0.5,1\n', "Line {} .*quote"),
        ("Total,2.75,2\n\n", "Line {} .*totals"),
        ("Source: the ledger,,\n", "Line {} .*a note"),
        ("3 rows selected,,\n", "Line {} .*a note"),
        (",,Total\n", "Line {} .*totals"),
        (",Grand total:,2\n", "Line {} .*totals"),
    ],
)
def test_a_bad_last_line_is_never_dropped(tmp_path, start, end, message):
    with pytest.raises(InputError, match=message.format(start.count("\n") + 1)):
        load(save(tmp_path, start + end))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        ("s,y\n", "no rows"),
        ("s,y\n,\n", "no rows"),
        ("s, S\n1,2\n", "two columns named 'S'"),
        ("cutline_row,y\n1,2\n", "Rename it"),
        ("0.9,1\n0.5,0\n", "data.columns"),
        ("s,kg\n%,kg\n1,2\n3,4\n", "Line 2 .* units"),
        ("s,y\n1,2,3\n4,5,6\n", "Line 2"),
        ("s,n,y\n-,,-\n1,a,2\n3,b,4\n", "Line 2 .* units"),
        (bytes(range(256)) * 9, "not text"),
        (b"%PDF-1.7 ...", "PDF"),
        ("<!DOCTYPE html><html>", "web page"),
        (b"PK\x03\x04 broken", "not a workbook"),
        (b"PAR1 broken", "damaged"),
        (gzip.compress(LONG.encode(), mtime=0)[:-12], "cut short"),
        ("s,y\n" + "1" * 2_000_001, "limit"),
        (",".join(f"c{n}" for n in range(20_001)), "limit is 20,000"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_wrong_files(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as error:
        load(save(tmp_path, content))
    assert str(tmp_path) not in str(error.value)


@pytest.mark.parametrize("cut", [4, 8, 12, 300])
def test_a_large_gzip_that_is_cut_short(tmp_path, cut):
    content = gzip.compress(b"s,y\n" + b"0.5,1\n" * 400_000, mtime=0)
    with pytest.raises(InputError, match="cut short"):
        load(save(tmp_path, content[:-cut], "rows.csv.gz"))


def test_another_encoding_far_down_names_the_setting(tmp_path):
    path = save(tmp_path, ("n,s\n" + f"{'a' * 4000},1\n" * MANY + "Zoë,2\n").encode("cp1252"))
    with pytest.raises(InputError, match=r"data\.encoding"):
        load(path)
    assert read(path, encoding="windows-1252")["n"][-1] == "Zoë"


@pytest.mark.parametrize(
    "setting", [{"encoding": "klingon"}, {"encoding": "hex"}, {"delimiter": ";;"}]
)
def test_bad_settings(tmp_path, setting):
    with pytest.raises(InputError, match=f"data.{next(iter(setting))}"):
        load(save(tmp_path, CLEAN), **setting)


@pytest.mark.parametrize("title", ["", "Scores\n"])
def test_verbatim_cells_are_untouched(tmp_path, title):
    table = open_table(save(tmp_path, title + "id,s\n007, 1.50 \nNA,5%\n"), FileOptions())
    engine = table.load(["s"], verbatim=table.names)
    assert values(engine, "s") == [1.5, 0.05]
    assert values(engine, quote(VERBATIM + "id")) == ["007", "NA"]
    assert values(engine, quote(VERBATIM + "s")) == [" 1.50 ", "5%"]


def test_each_load_is_its_own_and_may_write_where_allowed(tmp_path):
    out = tmp_path / "out.csv"
    table = open_table(save(tmp_path, CLEAN), FileOptions(), writable=[out])
    first, second, bare = table.load(["s"]), table.load(["y"]), table.load(["name"])
    assert (first.columns, second.columns) == ({"s": "DOUBLE"}, {"y": "BIGINT"})
    bare.partial(f"COPY (SELECT name FROM cutline_source) TO '{out}' (USE_TMP_FILE false)")
    assert out.read_text(encoding="utf-8") == "name\nZoë\nb\nc\n"
    with pytest.raises(InputError, match="Did you mean 'name'"):
        table.load(["nme"])
