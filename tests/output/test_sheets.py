import csv
import io
from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from facematch.output.sheets import Sheet, csv_chunks, iso_time
from facematch.tasks.contract import Column


def round_trip(kind, values):
    columns = [Column("n", "integer", "", ""), Column("value", kind, "", "")]
    text = "".join(csv_chunks(Sheet("t", columns, enumerate(values))))
    return [row["value"] for row in csv.DictReader(io.StringIO(text, newline=""))]


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"], min_codepoint=1)).map("a{}".format)))
def test_quotes_and_newlines_come_back_as_they_went(texts):
    assert round_trip("text", texts) == texts


@pytest.mark.parametrize("formula", ["=1+1", "+1+A1", "-1+A1", "@SUM(A1)", "\t=1", " =1"])
def test_text_never_runs_as_a_formula(formula):
    assert round_trip("text", [formula]) == round_trip("number", [formula]) == [f"'{formula}"]


def test_values_are_spelt_for_r_and_excel():
    assert round_trip("number", [-0.5, None]) == ["-0.5", ""]
    assert round_trip("text", ["-3"]) == ["-3"]
    assert round_trip("boolean", [True, False, None]) == ["true", "false", ""]
    assert round_trip("time", [86400.25]) == ["1970-01-02T00:00:00.250Z"]


@given(st.floats(0, 4e9))
@example(1800010172.0509994)
@example(59.9999996)
def test_a_time_is_spelt_as_the_standard_library_spells_it(seconds):
    spelt = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    assert iso_time(seconds) == spelt


@given(
    st.lists(st.tuples(st.none() | st.integers(), st.none() | st.from_regex(r'a[a,"\r\n ]*', fullmatch=True)))
)
def test_a_table_is_spelt_as_the_standard_library_spells_it(rows):
    columns = [Column("n", "integer", "", ""), Column("a,b", "text", "", "")]
    csv.writer(expected := io.StringIO()).writerows([("n", "a,b"), *rows])
    assert "".join(csv_chunks(Sheet("t", columns, rows))) == expected.getvalue()
