from pathlib import Path
from random import Random
from statistics import correlation, mean, stdev

import pytest

from facematch.plugins.questionnaires.scales import PI20

REAL = Path(__file__).parents[3] / "shared/samples"
ANSWERS = [1, 2, 3, 4, 5] * 4  # 60 as given; items 8, 9, 13, 17 and 19 hold 3, 4, 3, 2 and 4, so 58 scored


def names(prefix, count=20):
    return [f"{prefix}{n}" for n in range(1, count + 1)]


def wide(*people, prefix="PI"):
    return [["id", *names(prefix, len(people[0]))], *([f"p{n}", *row] for n, row in enumerate(people))]


def totals(files, source, *options):
    return files.column("pi20_total", "score pi20", source, *options)


def test_a_qualtrics_export_keeps_ids_as_text_and_gives_no_total_past_a_blank(files):
    assert [tuple(row.values()) for row in files.run("score pi20", "qualtrics-pi20.csv")] == [
        ("a1b2c3d4e5f60718293a4b5c", "57"),
        ("5e1234567890123456789012", "50"),
        ("00c0ffee00c0ffee00c0ffee", ""),
    ]


@pytest.mark.parametrize("dropped", [1, 2])
def test_qualtrics_may_lack_either_further_header_row(files, dropped):
    rows = files.rows("qualtrics-pi20.csv")
    del rows[dropped]
    assert totals(files, rows) == ["57", "50", ""]


def test_qualtrics_statements_moved_about_need_a_choice_of_order(files):
    rows = files.rows("qualtrics-pi20.csv")
    rows[0][4], rows[0][11] = rows[0][11], rows[0][4]
    assert "not in the order of their numbers" in files.refusal("score pi20", rows)
    assert totals(files, rows, "--items", "Q3_8..Q3_20")[0] == "57"
    assert totals(files, rows, "--items", "Q3_{n}")[0] == "63"


@pytest.mark.skipif(not (REAL / "real-pi20.tsv").exists(), reason="other people's data is not shipped")
def test_real_data_gives_the_published_figures(files):
    pi20 = list(map(int, totals(files, REAL / "real-pi20.tsv")))
    memory = list(map(int, files.column("cfmt_total", "score cfmt", REAL / "real-face-memory.tsv")))
    assert pi20[:5] == [41, 47, 55, 33, 39]
    assert [round(x, 3) for x in (mean(pi20), stdev(pi20), correlation(pi20, memory))] == [
        44.922,
        11.308,
        -0.229,
    ]


def test_gorillas_labels_outrank_their_places_on_screen(files):
    rows = files.rows("gorilla-aq50.csv")
    assert files.column("aq50_total", "score aq50", rows) == ["21", "24"]
    shuffled = [[*row[:-1], "1"] if "quantised" in "".join(row) else row for row in rows]
    assert files.column("aq50_total", "score aq50", shuffled) == ["21", "24"]


def test_gorillas_places_are_scored_only_when_asked_for(files):
    rows = files.rows("gorilla-aq50.csv")
    rows = [rows[0], *(row for row in rows if "quantised" in "".join(row))]
    assert "--items" in files.refusal("score aq50", rows)
    assert files.column("aq50_total", "score aq50", rows, "--items", "question {n}-quantised") == ["21", "24"]


@pytest.mark.parametrize("ends", [("", "-quantised"), (" object-7 Response", " object-7 Quantised")])
def test_a_gorilla_number_that_is_not_its_place_is_refused(files, ends):
    header = ["Participant Private ID", *(name + end for name in names("PI") for end in ends)]
    rows = [header, ["7", *(answer for answer in ANSWERS for _ in ends)], ["END OF FILE"]]
    assert totals(files, rows) == ["58"]
    rows[1][2] = 5
    assert "row 2, column PI1" in files.refusal("score pi20", rows)


def test_gorillas_newer_questionnaire_export_is_read(files):
    rows = [["Participant Private ID", "Question", "Response Type", "Key", "Response", "Object Name"]]
    for name, answer in zip(names("PI"), ANSWERS, strict=True):
        rows.append(["7", "Wording", "response", "value", PI20.items[0].labels[answer - 1], name])
        rows.append(["7", "Wording", "response", "quantised", 6 - answer, name])
    assert totals(files, rows) == ["58"]


def test_a_long_table_may_be_in_any_order_but_answers_each_item_once(files):
    rows = [[person, n, answer] for person in "ab" for n, answer in enumerate(ANSWERS, 1)]
    Random(1).shuffle(rows)
    rows.insert(0, ["participant", "item", "answer"])
    assert totals(files, rows) == ["58", "58"]
    assert "row 42: a answers 3 a second time" in files.refusal("score pi20", [*rows, ["a", 3, 1]])


@pytest.mark.parametrize("spell", [str.upper, "1 - {}".format, lambda label: label.replace(" ", "_")])
def test_labels_score_as_their_numbers_do(files, spell):
    assert totals(files, wide([spell(PI20.items[0].labels[a - 1]) for a in ANSWERS])) == ["58"]


def test_without_ids_the_data_rows_are_numbered(files):
    assert files.column("participant", "score pi20", [["A title"], names("PI"), ANSWERS, ANSWERS]) == [
        "1",
        "2",
    ]


def test_output_is_utf8_and_ids_cannot_be_formulas(files):
    files.run("score pi20", [["id", *names("PI")], ["Łucja", *ANSWERS], ["=1+1", *ANSWERS]])
    assert files.printed.decode() == "participant,pi20_total\nŁucja,58\n'=1+1,58\n"


def test_two_likely_sets_of_items_are_named_not_guessed(files):
    rows = [[*names("A"), *names("B")], [*ANSWERS, *[1] * 20]]
    assert "'A{n}' (20 items, 1 to 20), 'B{n}'" in files.refusal("score pi20", rows)
    assert totals(files, rows, "--items", "B{n}") == ["40"]
    assert totals(files, rows, "--items", ",".join(names("A"))) == ["58"]


@pytest.mark.parametrize(
    ("test", "rows", "cause"),
    [
        ("pi20", wide(ANSWERS, [*ANSWERS[:19], 6]), "data.csv, row 3, column PI20: 6 is out of range"),
        ("pi20", wide([2.5, *ANSWERS[1:]]), "row 2, column PI1: '2.5' is not an answer"),
        ("pi20", wide([-99, *ANSWERS[1:]]), "-99 is out of range"),
        ("pi20", wide([a - 1 for a in ANSWERS]), "0-based"),
        ("pi20", wide(["Agree", "Somewhat agree"] * 10), "not a 5-point scale"),
        ("pi20", wide([*ANSWERS, 1]), "21 items"),
        ("pi20", [[*names("PI", 19), *names("TAS")], [1] * 39], "not clear"),
        ("pi20", [*wide(ANSWERS), ["p0", *ANSWERS]], "row 3: the id 'p0' in column id is also in row 2"),
        ("pi20", [*wide(ANSWERS), ["5.12E+23", *ANSWERS]], "row 3, column id: the id 5.12E+23 was rounded"),
        ("pi20", [*wide(ANSWERS), ["123456789012345000000000", *ANSWERS]], "was rounded"),
        ("pi20", [*wide(ANSWERS), ["", *ANSWERS]], "row 3, column id: the id is missing"),
        ("pi20", wide(ANSWERS)[:1], "no rows"),
        (
            "aq50",
            wide([1] * 28, prefix="AQ"),
            "row 1: aq50 has 50 items, numbered from 1, and the file has 'AQ{n}' (28",
        ),
        ("aq50", wide([0, 1] * 25, prefix="AQ"), "already scored 0/1"),
        ("aq50", wide(*[[1, 2] * 25] * 20, prefix="AQ"), "nobody answers 4"),
    ],
)
def test_what_would_give_a_wrong_total_is_refused_with_its_cause(files, test, rows, cause):
    assert cause in files.refusal(f"score {test}", rows)


@pytest.mark.parametrize("held", ["0,1,2,3,4", "5,4,3,2,1", "1,2,4,5,6", "nie,selten,teils,oft,immer"])
def test_any_other_coding_can_be_declared(files, held):
    assert totals(files, wide([held.split(",")[a - 1] for a in ANSWERS]), "--answers", held) == ["58"]


def test_items_that_are_already_reversed_are_not_reversed_twice(files):
    rng = Random(1)
    points = [[min(5, max(1, round(rng.gauss(1 + n % 5, 1)))) for _ in range(20)] for n in range(30)]
    assert "reversed already" in files.refusal("score pi20", wide(*points))
    raw = [[6 - x if n in (8, 9, 13, 17, 19) else x for n, x in enumerate(row, 1)] for row in points]
    assert totals(files, wide(*raw)) == [str(sum(row)) for row in points]


def test_a_line_holding_only_a_dash_is_not_taken_for_the_header(files):
    assert totals(files, [["-"], *wide(ANSWERS)]) == ["58"]


def test_someone_who_lacks_a_screening_item_is_named(files):
    rows = [["id", "item", "answer"], ["a", "age", 31], ["a", "gender", "female"], ["b", "age", 22]]
    assert files.column("age", "score demographics", rows) == ["31", ""]
    assert "lacking an item: b." in files.notes
