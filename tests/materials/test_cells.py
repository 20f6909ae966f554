import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facematch.tables import cells

seeded = settings(derandomize=True, deadline=None, database=None)


@seeded
@given(st.integers(-(10**15), 10**15), st.sampled_from(["", ".0", ",0", ".00"]))
def test_whole_numbers_may_have_zero_decimals(number, ending):
    assert cells.integer(f"{number}{ending}") == number


@seeded
@given(st.integers(-999_999, 999_999), st.sampled_from(["{:.5E}", "{:.18e}"]))
def test_whole_numbers_may_be_in_scientific_form(number, form):
    assert cells.integer(form.format(number)) == number
    assert cells.choice(form.format(number), {str(number): "found"}, "") == "found"


@seeded
@given(st.integers(1000, 10**12), st.integers(0, 99), st.sampled_from([",.", ".,", " ,", "\u202f,", "'."]))
def test_thousands_may_be_grouped_before_either_decimal_mark(whole, cents, marks):
    text = f"{whole:_}".replace("_", marks[0]) + f"{marks[1]}{cents:02}"
    assert cells.decimal(text) == float(f"{whole}.{cents:02}")
    assert cells.number_marks(text) == (marks[1], marks[0])


@pytest.mark.parametrize("text", ["24,000", "2,472", "-2.472"])
def test_a_number_that_could_be_grouped_or_decimal_is_never_guessed_from_its_cell(text):
    for parser in (cells.decimal, cells.integer):
        with pytest.raises(cells.AmbiguousNumberError, match="could be"):
            parser(text)


@seeded
@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(".,"))
def test_decimals_take_a_point_or_a_comma(number, mark):
    text = repr(number).replace(".", mark)
    try:
        found = cells.decimal(text)
    except cells.AmbiguousNumberError as ambiguous:
        found = cells.decimal(ambiguous.as_decimal)
    assert found == number


@seeded
@given(st.text())
def test_any_text_gives_a_value_or_a_cell_error(text):
    for parser, kind in [(cells.integer, int), (cells.decimal, float), (cells.boolean, bool)]:
        with contextlib.suppress(cells.CellError):
            assert isinstance(parser(text), kind | None)


@pytest.mark.parametrize(
    ("parser", "text"),
    [(cells.integer, text) for text in ("5.5", "1,000", "1_0", "five", "1.85E+01", "5.12E+23", "9" * 5000)]
    + [(cells.decimal, text) for text in ("inf", "1e999", "1,23.5", "1,234,5", "1.2.2024", "5%", "0.5x")]
    + [(cells.boolean, "2")],
)
def test_doubtful_values_are_refused(parser, text):
    with pytest.raises(cells.CellError):
        parser(text)


@pytest.mark.parametrize("text", ["", "NA", "n/a", "#N/A", "NaN", "NULL", "-"])
def test_missing_values_are_none(text):
    assert {parser(text) for parser in (cells.integer, cells.decimal, cells.boolean)} == {None}


def test_booleans_have_many_spellings():
    assert {cells.boolean(text) for text in ("TRUE", "Yes", "1", "1.0", "WAHR")} == {True}
    assert {cells.boolean(text) for text in ("False", "n", "0", "0,0", "FAUX")} == {False}


@pytest.mark.parametrize("text", ["5.00E+23", "5,00E+23", "5e+23"])
def test_an_id_rounded_by_excel_is_refused_by_name(text):
    with pytest.raises(cells.CellError) as refusal:
        cells.identifier(text)
    assert text in str(refusal.value)


@pytest.mark.parametrize("text", ["5e1234567890123456789012", "007"])
def test_ids_that_look_like_numbers_stay_text(text):
    assert cells.identifier(text) == text
