from random import Random

import pytest

PERSON, ZONE, RESPONSE, ATTEMPT, CORRECT, ANSWER = 5, 11, 13, 14, 15, 23
RIGHT = [("7100002", "142", "3"), ("7100039", "152", "0")]
GERMAN = {"SAME PERSON": "GLEICH", "DIFFERENT PEOPLE": "VERSCHIEDEN"}


@pytest.fixture
def export(files):
    return files.rows("gorilla-ofmt-export.csv", ";")[:-1]


def primary_score(files, source, *options):
    rows = files.run("score ofmt-long", source, *options)
    return sorted((r["participant"], r["ofmt_long_correct"], r["attention_errors"]) for r in rows)


def decisions(export):
    return [row for row in export if row[ZONE] == "response_button_text"]


def test_a_gorilla_export_is_scored_from_its_decisions(files):
    assert primary_score(files, "gorilla-ofmt-export.csv") == RIGHT


def test_the_order_of_rows_changes_no_score(files, export):
    before = files.run("score ofmt-long", export)
    after = files.run("score ofmt-long", [export[0], *Random(1).sample(export[1:], len(export) - 1)])
    for was, now in zip(before, sorted(after, key=lambda row: row["participant"]), strict=True):
        assert [float(x or 0) for x in now.values()] == pytest.approx([float(x or 0) for x in was.values()])


@pytest.mark.parametrize("translated", [(RESPONSE, ANSWER), (RESPONSE,)])
def test_translated_buttons_are_learnt_from_the_file(files, export, translated):
    for row in export:
        for column in translated:
            row[column] = GERMAN.get(row[column], row[column])
    assert primary_score(files, export) == RIGHT


def test_buttons_that_match_no_answer_must_be_named(files, export):
    for row in decisions(export):
        row[RESPONSE], row[CORRECT] = GERMAN[row[RESPONSE]], "0"
    assert "row 8, column Response: 'VERSCHIEDEN' matches no ANSWER" in files.refusal(
        "score ofmt-long", export
    )
    assert primary_score(files, export, "--answers", "gleich,verschieden") == RIGHT


@pytest.mark.parametrize("kind", ["test", "attention"])
def test_one_missing_trial_means_no_score(files, export, kind):
    export.remove(next(row for row in decisions(export) if kind in row))
    assert primary_score(files, export) == [("7100002", "", ""), RIGHT[1]]
    assert "unfinished: 7100002" in files.notes


@pytest.mark.parametrize(("attempt", "correct"), [("2", "143"), ("1", "142")])
def test_a_later_attempt_counts_but_a_second_showing_does_not(files, export, attempt, correct):
    again = list(export[7])
    again[RESPONSE], again[ATTEMPT] = "SAME PERSON", attempt
    export.insert(8, again)
    assert primary_score(files, export)[0] == ("7100002", correct, "3")


def test_a_second_go_at_the_test_gets_no_score(files, export):
    assert primary_score(files, export + export[1:100]) == [("7100002", "", ""), RIGHT[1]]


def test_a_newer_export_is_read_or_its_missing_column_named(files, export):
    before = files.run("score ofmt-long", export)
    export[0] = [f"Spreadsheet: {name}" if at > 17 else name for at, name in enumerate(export[0])]
    for row in export:
        row[ZONE] = "response" if row[ZONE].endswith(("endValue", "button_text")) else "info"
    export[0][ZONE] = "Response Type"
    assert files.run("score ofmt-long", export) == before
    assert "no column named Spreadsheet: newBin" in files.refusal("score ofmt-long", [r[:-1] for r in export])


def test_deviation_needs_the_papers_bins_and_takes_gorillas_slider_from_zero(files, export):
    for row in export:
        row[RESPONSE] = "50" if row[ZONE].endswith("endValue") else row[RESPONSE]
    column = "ofmt_long_similarity_deviation"
    assert files.column(column, "score ofmt-long", export) == ["", ""]
    assert float(files.column(column, "score ofmt-long", export, "--binning", "paper")[0]) == pytest.approx(
        0.25
    )


@pytest.mark.parametrize(
    ("test", "cause"), [("gfmt", "200 test trials, not 40"), ("ofmt-short", "staircase")]
)
def test_another_tests_trials_are_refused(files, export, test, cause):
    assert cause in files.refusal(f"score {test}", export)


def test_a_gorilla_memory_test_is_scored_against_answer(files):
    rows = [["Participant Private ID", "Trial Number", "Zone Type", "Response", "display", "ANSWER"]]
    rows += [[7, n, "response_keyboard", 1, "Practice" if n < 3 else "Test", n % 3 + 1] for n in range(75)]
    assert files.column("cfmt_total", "score cfmt", rows) == ["24"]


def gfmt(*columns):
    """All 20 same pairs are right, and 10 of the different ones."""
    trials = [
        {"same": n < 20, "response": "same" if n < 30 else "different", "correct": int(not 20 <= n < 30)}
        for n in range(40)
    ]
    return [
        ["participant", "item", *columns],
        *(["a", n, *map(t.get, columns)] for n, t in enumerate(trials)),
    ]


@pytest.mark.parametrize(
    ("columns", "same_correct"),
    [("same response", "20"), ("correct response", "20"), ("same correct", "20"), ("correct", "")],
)
def test_a_plain_table_gives_the_scores_that_its_columns_allow(files, columns, same_correct):
    (row,) = files.run("score gfmt", gfmt(*columns.split()))
    assert (row["gfmt_correct"], row["gfmt_same_correct"]) == ("30", same_correct)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["a", 0, True, "same", 1], "row 42: a answers this item a second time"),
        (["b", 0, True, "same", 0], "row 42: correct is 0, but the response is same"),
        (["b", 0, True, "j", 0], "row 42, column response: 'j' is not same or different"),
        (["b", 0, "", "same", ""], "row 42: the right answer is missing"),
    ],
)
def test_a_faulty_trial_is_refused(files, row, cause):
    assert cause in files.refusal("score gfmt", [*gfmt("same", "response", "correct"), row])


def test_a_stage_total_above_its_length_is_refused(files):
    rows = [["Stage1", "Stage2", "Stage3"], [18, 24, 30]]
    assert "row 2, column Stage3: 30 is impossible" in files.refusal("score cfmt", rows)


def test_ids_that_pandas_turned_into_floats_are_restored(files, export):
    for row in export[1:]:
        row[PERSON] += ".0"
    assert primary_score(files, export) == RIGHT


@pytest.mark.parametrize(("answers", "truth"), [("0,1", ("1", "0")), ("f,j", ("T", "F"))])
def test_declared_answers_never_turn_the_same_column_round(files, answers, truth):
    def all_right(column, keys):
        trials = zip("xy", keys, answers.split(","), strict=True)
        return [["id", "item", column, "response"], *(["a", *trial] for trial in trials)]

    options = "--answers", answers
    assert "write true or false" in files.refusal("score pairs", all_right("same", truth), *options)
    for rows in (all_right("same", ("true", "false")), all_right("key", answers.split(","))):
        assert files.column("pairs_correct", "score pairs", rows, *options) == ["2"]


def test_a_published_test_has_its_own_length_whatever_the_longest_run(files):
    def all_right(count):
        return [["id", "item", "correct"], *(["a", n, 1] for n in range(count))]

    assert files.column("models_percent", "score models", all_right(90)) == ["100.0"]
    assert files.column("models_percent", "score models", all_right(80)) == [""]
    assert "91 test trials, not 90" in files.refusal("score models", all_right(91))


def test_times_with_a_thousands_separator_are_read_whole_or_refused(files):
    def trials(*times):
        rows = [["a", n, "same", n % 2, time] for n, time in enumerate(times)]
        return [["participant", "item", "response", "same", "rt_ms"], *rows]

    assert files.column("pairs_median_rt_ms", "score pairs", trials("24,000", "2,472", "1,234.5")) == [
        "2472.0"
    ]
    refusal = files.refusal("score pairs", trials("850", "24,000", "2,472"))
    assert "row 3, column rt_ms: '24,000' could be 24000 or 24.000" in refusal
