import csv
import tracemalloc
import zipfile

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from facematch.errors import UserError
from facematch.materials import cells, workbooks
from facematch.materials.tables import read_table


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
    assert read(path) == [(place + 2, str(place), text) for place, text in enumerate(texts)]


def test_titles_blanks_padding_and_short_rows_keep_their_row_numbers(file):
    text = 'sep=;\nMy study, wave 1\n\n ID ; ZONE_TYPE\n;\n a ; "x;y" \nb\nID;ZONE_TYPE\nc;z;;\n'
    assert read(file, text) == [(6, "a", "x;y"), (7, "b", ""), (9, "c", "z")]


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
    ],
    ids=range(8),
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


def test_memory_does_not_grow_with_the_file(file):
    file.write_text("id,zone type\n" + ("a," + "word " * 200 + "\n") * 20_000)
    tracemalloc.start()
    count = sum(1 for _ in read_table(file, ["id"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_000
    assert peak < file.stat().st_size / 4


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
    with pytest.raises(UserError, match="spans more than"):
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
