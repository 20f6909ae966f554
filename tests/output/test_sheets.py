import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facematch.output.sheets import Sheet, csv_chunks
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


def test_a_long_table_comes_in_pieces_with_one_header():
    chunks = list(csv_chunks(Sheet("t", [Column("n", "integer", "", "")], zip(range(5000)))))
    assert len(chunks) > 1
    assert "".join(chunks).split() == ["n", *map(str, range(5000))]


def test_a_whole_number_keeps_its_type_whatever_else_its_column_holds():
    assert round_trip("number", [1, 1.0, 0.0, 0]) == ["1", "1.0", "0.0", "0"]
