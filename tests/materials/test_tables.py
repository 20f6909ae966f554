import csv
import re
import tracemalloc
import zipfile

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from facematch.errors import UserError
from facematch.tables import cells, workbooks
from facematch.tables.delimited import write_csv
from facematch.tables.reader import read_table


@pytest.fixture
def file(tmp_path):
    return tmp_path / "table.csv"


def read(path, text=None, encoding="utf-8"):
    if text is not None:
        path.write_bytes(text.encode(encoding))
    return [(row.number, row["id"], row["zone type"]) for row in read_table(path, ["id", "Zone Type"])]


def write_workbook(path, sheets):
    with xlsxwriter.Workbook(path) as workbook:
        for rows in sheets:
            sheet = workbook.add_worksheet()
            for corner, values in rows.items():
                sheet.write_row(corner, values)
    return path


def write_ods(path, rows):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{space}:office:1.0" xmlns:table="{space}:table:1.0">'
            f'<office:body><office:spreadsheet><table:table table:name="a">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def ods_row(*texts, down=1, across=1):
    content = "".join(
        f'<table:table-cell table:number-columns-repeated="{across}" office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell>"
        for text in texts
    )
    return f'<table:table-row table:number-rows-repeated="{down}">{content}</table:table-row>'


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text("ab \"',;\t|\né李").map(str.strip), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_quotes_and_newlines_round_trip(tmp_path_factory, texts, separator, ending, encoding):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", encoding=encoding, newline="") as out:
        csv.writer(out, delimiter=separator, lineterminator=ending).writerows(
            [("id", "zone_type"), *enumerate(texts)]
        )
    # Such a cell is, byte for byte, two rows with a stray quote each.
    like_rows = any(separator in text.partition("\n")[2] for text in texts)
    try:
        found = read(path)
    except UserError as error:
        if not like_rows or "one cell of these rows" not in str(error):
            raise
    else:
        assert found == [(place + 2, str(place), text) for place, text in enumerate(texts)]


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
@pytest.mark.parametrize(
    "rows",
    [
        ['a|"fine|70|', "b||40|", 'c|screen 13"|30|'],
        ['a|"fine|70|', "", 'c||30|screen 13"'],
        ['a||70|"fine', "b||40|", 'c|screen 13"|30|'],
        ['a|"fine', "b|", 'c|screen 13"'],
    ],
    ids=["one column", "closed further right", "closed further left", "short rows"],
)
def test_two_stray_quotes_never_make_one_row_of_several(file, rows, separator):
    text = "\n".join(["id|zone type|score|more", "z|||", *rows, "d||20|"]).replace("|", separator)
    with pytest.raises(UserError, match=r"row 3: a quote .* closes in row 5"):
        read(file, text)


@pytest.mark.parametrize("note", ["Fine, thanks\nbut slow, sorry", "a\n\nb", '{\n"a": 1,\n"b": [1,2,3,4]\n}'])
@pytest.mark.parametrize("place", range(3))
def test_prose_may_run_over_several_lines_in_any_column(file, note, place):
    header, row = ["id", "n"], ["a", "1"]
    header.insert(place, "zone type")
    row.insert(place, note)
    with file.open("w", newline="") as out:
        csv.writer(out).writerows([header, row])
    assert read(file) == [(2, "a", note)]


def numbers(path, separator, column, beside=""):
    with path.open("w", newline="") as out:
        csv.writer(out, delimiter=separator).writerows([("n", "other"), *((n, beside) for n in column)])
    return [row.parse("n", cells.decimal) for row in read_table(path, ["n", "other"])]


@pytest.mark.parametrize(
    ("separator", "column", "beside", "expected"),
    [
        (",", ["24,000", "1,234.5", "2,472"], "", [24000, 1234.5, 2472]),
        (",", ["2,472", "1,000,000"], "", [2472, 1e6]),
        (",", ["2,472", "0,5"], "", [2.472, 0.5]),
        (",", ["2.472", "850"], "", [2.472, 850]),
        (",", ["2.472", "1.234,5"], "", [2472, 1234.5]),
        (";", ["2,472", "3"], "", [2.472, 3]),
        (";", ["2.472", "1234.567"], "", [2.472, 1234.567]),
        (";", ["2.472"], "0.5", [2.472]),
        ("\t", ["2,472"], "0,5", [2.472]),
    ],
)
def test_a_number_is_read_as_the_rest_of_its_table_is_written(file, separator, column, beside, expected):
    assert numbers(file, separator, column, beside) == expected


@pytest.mark.parametrize(
    ("separator", "column", "beside"),
    [
        (",", ["24,000", "850", "2,472"], ""),
        (",", ["24,000"], "1,5"),
        (",", ["24,000", "1,234.5", "1,5"], ""),
        (",", ["24.000", "1,5"], ""),
        (";", ["24.000", "850"], ""),
        (";", ["24,000"], "0.5"),
        ("\t", ["24,000"], ""),
        ("\t", ["24.000"], "0,5"),
    ],
)
def test_a_number_that_its_table_does_not_settle_is_refused(file, separator, column, beside):
    with pytest.raises(UserError, match=r"row 2, column n: '24.000' could be 24000 or 24\.000"):
        numbers(file, separator, column, beside)


@given(st.lists(st.integers(0, 10**7), min_size=1, max_size=5), st.integers(0, 3), st.booleans())
def test_a_column_in_any_english_format_is_read_rightly_or_refused(tmp_path_factory, counts, places, grouped):
    values = [count / 10**places for count in counts]
    column = [f"{value:{',' * grouped}.{places}f}" for value in values]
    try:
        assert numbers(tmp_path_factory.getbasetemp() / "numbers.csv", ",", column) == values
    except cells.CellError:
        assert (grouped, places) == (True, 0)


def test_a_workbooks_own_numbers_are_never_in_doubt_but_its_text_can_be(file):
    rows = {"A1": ["n", "text", "other"], "A2": [2.472, "2,472", "1,5"]}
    [row] = read_table(write_workbook(file, [rows]), ["n"])
    assert row.parse("n", cells.decimal) == 2.472
    with pytest.raises(UserError, match="could be 2472"):
        row.parse("text", cells.decimal)


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#NAME?"])
def test_a_failed_formula_is_neither_a_blank_nor_text(file, error):
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row("A1", ["id", "zone type", "lookup"])
        sheet.write_formula("B2", "=1/0", None, error)
        sheet.write_formula("C2", "=NA()", None, "#N/A")
    message = f"row 2, column zone type: {re.escape(error)} is a spreadsheet's error"
    [row] = read_table(file, ["id"])
    assert row.parse("lookup", cells.decimal) is None
    with pytest.raises(UserError, match=message):
        row["zone type"]
    with pytest.raises(UserError, match=message):
        read(file, f"id,zone type\na,{error}\n")


def test_rows_on_a_second_sheet_are_never_lost_without_a_word(file):
    first = {"A1": ["id", "zone type"], "A2": ["a", "x"]}
    with pytest.raises(UserError, match="'Sheet1' and 'Sheet2' have the same header"):
        read(write_workbook(file, [first, {"A2": ["Zone_Type", "ID"], "A3": ["y", "b"]}]))
    other = {"A1": ["id", "age"], "A2": ["b", 30]}
    table = read_table(write_workbook(file, [{"A1": first["A1"]}, first, other]), ["id"])
    assert [row.cells for row in table] == [["a", "x"]]
    assert table.notes == ["table.csv: the sheet 'Sheet2' was read, and not 'Sheet3'."]


def test_titles_blanks_padding_and_short_rows_keep_their_row_numbers(file):
    text = 'sep=;\nMy study, wave 1\n\n ID ; ZONE_TYPE\n;\n a ; "x;y" \nb\nID;ZONE_TYPE\nc;z;;\n'
    assert read(file, text) == [(6, "a", "x;y"), (7, "b", ""), (9, "c", "z")]


def test_a_declared_space_separates_empty_cells_too(file):
    assert read(file, 'sep= \nid x "zone type"\na  "b"\n') == [(3, "a", "b")]


def test_a_written_table_reads_back_with_its_formulas_made_text(file):
    write_csv(file, ["id", "zone type"], [('Zoë, "Z"', -0.5), ("=1+1", None)])
    assert read(file) == [(2, 'Zoë, "Z"', "-0.5"), (3, "'=1+1", "")]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_down_a_long_file_is_read(file, encoding):
    text = "id,zone type\n" + "a,plain words\n" * 50_000 + "b,Müller möchte größere Gläser\n"
    assert read(file, text, encoding)[-1] == (50_002, "b", "Müller möchte größere Gläser")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,zone type\na,"x\nb,y\n', "row 2: a quote"),
        ('id,zone type\na,"x\nb,"y"\nc,z\n', "row 2: a quote"),
        ('id,zone type\na,x\n"b,y', "row 3: a quote"),
        ("id,zone type\na,0,5\n", "row 2: 3 cells under 2"),
        ("id,zone type,ID\na,x,b\n", "row 1: 2 columns are named id"),
        ("title\nid,zone\na,x\n", "a column named Zone Type"),
        ("", "is empty"),
        ("id,zone type\n" + "a," * 2_100_000, "row 2: the row is longer"),
        ('id,zone type\na,"x\n' + "b,y\n" * 1_100_000, "row 2: a quote"),
        ("id,zone type" + ",a" * 20_000, "row 1: there are more than 20,000 columns"),
    ],
    ids=range(10),
)
def test_a_faulty_table_names_the_row_and_cause(file, text, message):
    with pytest.raises(UserError, match=f"table.csv.*{message}"):
        read(file, text)


def test_a_repeated_column_that_nobody_asks_for_is_harmless(file):
    assert read(file, "id,x,x,zone type\na,1,2,b\n") == [(2, "a", "b")]


def test_numbered_columns_stay_apart(file):
    file.write_text("Q1_11,Q11_1\n1,2\n")
    [row] = read_table(file, lambda columns: "q1 11" in columns)
    assert (row["q1 11"], row["q11.1"]) == ("1", "2")


def test_a_file_is_held_in_memory_only_while_it_is_decoded(file):
    file.write_text("id,zone type\n" + ("a," + "word " * 200 + "\n") * 20_000)
    tracemalloc.start()
    table = read_table(file, ["id"])
    opening = tracemalloc.get_traced_memory()[1]
    tracemalloc.reset_peak()
    count = sum(1 for _ in table)
    reading = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_000
    assert opening < 2.5 * file.stat().st_size
    assert reading < file.stat().st_size / 4


def test_a_workbook_is_read_from_the_sheet_with_the_header_whatever_its_extension(file):
    data = {"C3": ["ID", "Zone Type"], "C4": [7, True], "C6": ["007", 0.25]}
    assert read(write_workbook(file, [{}, {"A1": ["Notes"]}, data])) == [(4, "7", "True"), (6, "007", "0.25")]


def test_an_ods_file_is_read(file):
    assert read(write_ods(file, ods_row("id", "zone type") + ods_row("a", "b"))) == [(2, "a", "b")]


def test_an_id_that_a_workbook_holds_as_a_rounded_number_is_refused(file):
    [row] = read_table(write_workbook(file, [{"A1": ["id"], "A2": [5e23]}]), ["id"])
    with pytest.raises(UserError, match=r"row 2, column id: the id 5.0+E\+23"):
        row.parse("id", cells.identifier)


def test_a_sheet_with_a_far_stray_cell_is_refused(file):
    with pytest.raises(UserError, match="stray cells"):
        read(write_workbook(file, [{"A1": ["id", "zone type"], "XFD1048576": [1]}]))


def test_an_ods_file_of_endless_repeats_is_refused(file):
    with pytest.raises(UserError, match="cells"):
        read(write_ods(file, ods_row("id", "zone type") + ods_row("a", down=1_000_000, across=16_000)))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(file, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UserError, match="unpacks to more than"):
        read(write_workbook(file, [{"A1": ["id", "zone type"]}]))


def test_a_truncated_workbook_is_refused(file):
    file.write_bytes(write_workbook(file, [{"A1": ["id"]}]).read_bytes()[:900])
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        read(file)


def test_a_stray_zero_byte_does_not_hide_a_table(file):
    assert read(file, "id,zone type,note\na,b,c\0\n") == [(2, "a", "b")]


@pytest.mark.parametrize("name", ["a", "José"])
def test_utf16_without_its_mark_is_refused_and_not_misread(file, name):
    with pytest.raises(UserError, match="save it as CSV UTF-8"):
        read(file, f"id,zone type\n{name},b\n", "utf-16-le")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_long_utf16_file_is_read_in_either_byte_order(file, encoding):
    assert read(file, "\ufeffid,zone type\n" + "é,b\n" * 50_000, encoding)[-1] == (50_001, "é", "b")


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(["José", "Müller", "£5", "é", "ü", "Zoë", "Søren", "it\u2019s", "€1"]), min_size=1
    ),
    st.sampled_from(["", "# Étude\r\n", "***\r\n"]),
    st.sampled_from(["cp1252", "utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_small_table_keeps_its_accents_however_excel_saved_it(tmp_path_factory, names, title, encoding):
    text = f'{title}"id",zone type\r\n' + "".join(f"{name},1\r\n" for name in names)
    rows = read(tmp_path_factory.getbasetemp() / "accents.csv", text, encoding)
    assert [name for _, name, _ in rows] == names
