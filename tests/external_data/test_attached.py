import pytest

from facematch.errors import UserError
from facematch.external_data import attached
from facematch.external_data.attached import read_scores

QUALTRICS = {
    "StartDate": "2026-03-01 10:00:00",
    "Status": 0,
    "IPAddress": "192.0.2.1",
    "Progress": 100,
    "Duration (in seconds)": 312,
    "Finished": 1,
    "ResponseId": "R_1",
    "LocationLatitude": 51.75,
    "LocationLongitude": -1.25,
    "Q_RecaptchaScore": 0.9,
    "Q7_Page Submit": 3.25,
}
THINNED_IN_R = {"Progress": 100, "Duration..in.seconds.": 312, "location_latitude": 51.75}
GORILLA = {
    "Event Index": 1,
    "UTC Timestamp": 1715000000900,
    "Local Timezone": 1,
    "Experiment Version": 4,
    "Schedule ID": 31,
    "Task Version": 2,
    "randomiser-ab12": 1,
    "END QUESTIONNAIRE": 81234.5,
}
PROLIFIC = {"Submission id": "d0", "Time taken": 2467.4, "Total approvals": 40}


@pytest.fixture
def read(files):
    """Reads a file of these columns, each a value or a list of them, beside made-up ids."""

    def read_columns(columns, named=()):
        lists = [cells if isinstance(cells, list) else [cells] for cells in columns.values()]
        rows = [[f"p{n}", *row] for n, row in enumerate(zip(*lists, strict=True))]
        return read_scores(files.path([["PROLIFIC_PID", *columns], *rows]), None, named)

    return read_columns


def column(found, name):
    return [scores[name] for _, _, scores in found.rows]


def test_percentages_and_grouped_thousands_are_read(read):
    found = read({"famous": ["85%", "7.5 %", ""], "income": ["1,234.5", "24,000", "12"]})
    assert (column(found, "famous"), column(found, "income")) == ([85, 7.5, None], [1234.5, 24000, 12])
    assert found.notes == ["Read without the % sign, so that 85% is 85: famous."]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["24,000", "2,472"], "row 2, column x: '24,000' could be 24000 or 24.000"),
        (["85%", "0.9"], "row 3, column x: '0.9' has no % sign"),
        (["#REF!", "#REF!"], "row 2, column x: #REF! is a spreadsheet's error"),
    ],
)
def test_a_doubtful_number_is_reported_and_its_column_not_dropped(read, cells, cause):
    with pytest.raises(UserError, match=cause):
        read({"fine": [1, 2], "x": cells})


def test_every_column_that_is_left_out_is_named(read):
    found = read({"score": 1, "fee": "\u00a35.00", "sex": "f", "unused": "NA"})
    assert found.names == ["score"]
    assert found.notes == ["Left out as empty: unused.", "Left out as text: fee, sex."]


def test_an_assumed_code_page_is_among_the_notes(tmp_path):
    (tmp_path / "scores.csv").write_text("id,score\n\u00e91,40\n", "cp1252")
    assert "scores.csv is not UTF-8" in read_scores(tmp_path / "scores.csv", None).notes[0]


@pytest.mark.parametrize("metadata", [QUALTRICS, THINNED_IN_R, GORILLA, PROLIFIC, {"Latitude": 51.75}])
def test_a_platforms_metadata_is_never_read_even_if_named(read, metadata):
    for named in ((), ["aq50_total", *(name.upper() for name in metadata)]):
        found = read({**metadata, "aq50_total": 21}, named)
        assert found.rows == [(2, "p0", {"aq50_total": 21})]
        [note] = found.notes
        assert all(name.upper() in note.upper() for name in metadata if name != "ResponseId")
    with pytest.raises(UserError, match="metadata, which is never attached"):
        read({**metadata, "aq50_total": 21}, [[*metadata][-1]])


def test_the_same_plain_names_in_a_users_own_file_are_scores(read):
    assert read({"progress": 3, "time taken": 40, "order": 1}).names == ["progress", "time_taken", "order"]


@pytest.mark.parametrize("answer", [2, "Slightly agree"])
def test_a_raw_questionnaire_is_refused_with_the_way_to_its_total(read, files, answer):
    raw = {**QUALTRICS, "Q1": 1, **{f"Q3_{n}": answer for n in range(1, 51)}}
    advice = 'these 50 with `facematch score TEST "data.csv" > scores.csv`'
    with pytest.raises(UserError, match="no column of scores") as refusal:
        read(raw)
    assert advice in str(refusal.value)
    files.run("score aq50", files.folder / "data.csv")
    (files.folder / "scores.csv").write_bytes(files.printed)
    assert column(read_scores(files.folder / "scores.csv", None), "aq50_total") == [24]

    beside_a_score = read({**raw, "SC0": 24})
    assert beside_a_score.names == ["sc0"]
    assert advice in " ".join(beside_a_score.notes)
    assert read(raw, ["Q1"]).names == ["q1"]


def test_items_that_are_named_by_their_wording_are_not_scores(read):
    found = read({f"I like {letter}": [1, 5] for letter in "abcdefghijklmnopqrst"} | {"age": [31, 9]})
    assert found.names == ["age"]
    assert "TEST is one of pi20, aq50, questionnaire" in found.notes[0]


def test_gorillas_raw_answers_are_not_scores(read, files):
    assert read({"mood": 3, "mood-quantised": 4, "total": 9}).names == ["total"]
    for export in ("gorilla-aq50.csv", "gorilla-ofmt-export.csv"):
        with pytest.raises(UserError, match=r"a row for each answer.*facematch score TEST"):
            read_scores(files.path(export), None)


def test_all_that_score_prints_can_be_attached(files):
    header = list(files.run("score ofmt-long", "gorilla-ofmt-export.csv")[0])
    (files.folder / "scores.csv").write_bytes(files.printed)
    empty = {"participant", "ofmt_long_similarity_deviation"}
    assert set(read_scores(files.folder / "scores.csv", None).names) == set(header) - empty


def test_prolifics_words_for_withheld_data_are_blanks(files):
    found = read_scores(files.path("prolific-export.csv"), None)
    assert (found.names, column(found, "age")) == (["age"], [31, 31, None, 31, 31, None])


def test_more_scores_than_the_limit_are_refused(read, monkeypatch):
    monkeypatch.setattr(attached, "MAX_SCORES", 4)
    assert len(read({"a": [1, 2], "b": [1, 2]}).rows) == 2
    with pytest.raises(UserError, match="row 4: the limit"):
        read({"a": [1, 2, 3], "b": [1, 2, 3]})
