import csv
import textwrap
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facematch.demo.sets import demo_aq50, demo_pi20
from facematch.errors import ProblemsError
from facematch.materials.reading import read_materials, read_pasted
from facematch.plugins.questionnaires.scales import AQ50

TWENTY = [item.text for item in demo_pi20().materials.items]
FIFTY = [item.text for item in demo_aq50().materials.items]
LABELS = "definitely agree  slightly agree  slightly disagree  definitely disagree"


def listed(statements, form="{n}. {s}", between="\n", width=1000):
    lines = (form.format(n=n, s=textwrap.fill(s, width)) for n, s in enumerate(statements, 1))
    return between.join(lines)


def texts(loaded):
    assert [int(item.name) for item in loaded.materials.items] == list(
        range(1, len(loaded.materials.items) + 1)
    )
    return [item.text for item in loaded.materials.items]


@pytest.mark.parametrize(
    "form",
    [
        *("{n}. {s}", "{n}) {s}", "({n}) {s}", "Q{n}: {s}", "{n} {s}", "{n}.\t{s}", "{n}\n{s}", "{n}.{s}"),
        *("{s}", "\u2022\t{s}", "\uf0b7 {s}", "- {s}", "{n}\t{s}\t1\t2\t3\t4\t5", "{s} \u2610 \u2610 \u2610"),
        *("{n}. {s} " + LABELS, "{s}\n" + LABELS, "{n}. {s} " + LABELS.replace(" ", "\n")),
    ],
)
def test_a_list_reads_the_same_however_it_is_laid_out(form):
    for statements in (TWENTY, FIFTY):
        for title in ("", "My study\n", "20-Item Index\nPlease read each statement.\n\n"):
            for between, width in (("\n", 1000), ("\r\n\r\n", 1000), ("\n", 45), ("\n\n", 60)):
                assert texts(read_pasted(title + listed(statements, form, between, width))) == statements


@pytest.mark.parametrize("form", ["{n}. {s}", "{s}"])
def test_statements_need_no_full_stop_and_may_end_like_an_answer(form):
    statements = [s.rstrip(".") for s in TWENTY[:-2]] + ["My friends would agree", "I can count to 5"]
    assert texts(read_pasted("PI-20\n" + listed(statements, form))) == statements


def test_a_wrapped_line_that_begins_with_a_number_starts_no_item():
    text = listed(TWENTY).replace("I am grateful", "Among\n10 people I am grateful")
    assert texts(read_pasted(text))[2].startswith("Among 10 people")


def test_a_table_is_put_in_item_order():
    rows = [f"Q{n}\t{s}" for n, s in enumerate(TWENTY, 1)]
    assert texts(read_pasted("\n".join(["Item\tText", *reversed(rows)]))) == TWENTY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_file_is_read_as_word_and_notepad_save_it(tmp_path, encoding):
    statements = [s.replace("'", "\u2019").replace("cafe", "caf\xe9") for s in TWENTY]
    (tmp_path / "w.txt").write_text(listed(statements), encoding)
    loaded = read_materials(tmp_path / "w.txt")
    assert texts(loaded) == statements
    assert any("read as Western European" in note for note in loaded.notes) == (encoding == "cp1252")


def test_a_list_in_another_alphabets_code_page_is_refused_and_not_garbled(tmp_path):
    (tmp_path / "w.txt").write_text("".join(f"{n}. Утверждение {n}.\n" for n in range(1, 21)), "cp1251")
    with pytest.raises(ProblemsError, match="the letters look garbled"):
        read_materials(tmp_path / "w.txt")


@pytest.mark.parametrize(
    ("text", "scale", "cause"),
    [
        (listed(FIFTY[:28]), None, "28 statements were found.*AQ-28"),
        (listed(TWENTY), AQ50, "20 statements were found, but aq50 has 50"),
        (listed(TWENTY).replace("\n7. ", "\n"), None, "numbering skips 7"),
        (listed(TWENTY).replace("\n7. ", "\n6. "), None, "line 7: item 6 is already in line 6"),
        (
            listed(TWENTY).replace("\n3. ", "\n5) ").replace("\n5. ", "\n3. "),
            None,
            "item 4 comes after item 5",
        ),
        (listed([*TWENTY[:19], TWENTY[0]]), None, "line 20: repeats the statement in line 1"),
        (listed([*TWENTY[:19], ""]), None, "line 20: the statement is blank"),
        ("My own title\n" + listed(TWENTY[1:], "{s}"), None, "19 statements"),
        (
            "item,text\n" + "".join(f"{n},Statement {n}\n" for n in range(20)),
            None,
            "row 2: there is no item 0",
        ),
        ("", None, "0 statements"),
        ("a" * 200_001, None, "longer than 200,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_wording_that_the_key_would_score_wrongly_is_refused(text, scale, cause):
    with pytest.raises(ProblemsError, match=cause):
        read_pasted(text, test=scale.name if scale else "")


def test_marks_on_reversed_items_are_hidden_and_must_agree_with_the_key():
    marked = [s + "*" * (n in {8, 9, 13, 17, 19}) for n, s in enumerate(TWENTY, 1)]
    assert texts(read_pasted(listed(marked))) == TWENTY
    with pytest.raises(ProblemsError, match="pi20 reverses 8, 9, 13, 17, 19"):
        read_pasted(listed(marked[::-1]))


@settings(derandomize=True, deadline=None)
@given(
    st.text('12.) \t\n\u2022*aI",\u2610', max_size=60),
    st.integers(0, 1400),
    st.sampled_from(["{n}. {s}", "{s}"]),
)
def test_stray_text_gives_a_whole_scale_or_a_refusal(stray, at, form):
    text = listed(TWENTY, form)
    with suppress(ProblemsError):
        found = texts(read_pasted(text[:at] + stray + text[at:]))
        assert len(set(found) - {""}) == 20


@pytest.mark.parametrize(("word", "code_page"), [("утверждение", "cp1251"), ("πρόταση", "cp1253")])
def test_a_table_in_another_alphabets_code_page_is_refused_and_not_garbled(tmp_path, word, code_page):
    table = "item,text\n" + "".join(f"{n},{word} {n}\n" for n in range(1, 21))
    file = tmp_path / "wording.csv"
    file.write_text(table, code_page)
    with pytest.raises(ProblemsError, match=r"row 2: the letters look garbled .* CSV UTF-8"):
        read_materials(file)
    file.write_text(table, "utf-8")
    assert texts(read_materials(file))[0] == f"{word} 1"


FOOTERS = [
    "*Reverse scored items.",
    "* Items inversés",
    "Scoring: add up the answers, after\nreversing the marked items.\nHigher totals mean more.",
    "Note. R = reversed",
    "Page 1 of 2",
    "2 of 2",
    "journal.example.org",
    "\u00a9 The publisher",
]


@pytest.mark.parametrize("form", ["{n}. {s}", "\u2022 {s}", "{s}"])
@pytest.mark.parametrize("footer", [*FOOTERS, "\nPlease hand this in."])
def test_what_follows_a_list_is_left_out_with_a_note(form, footer):
    for statements in (TWENTY, [s.rstrip(".") for s in TWENTY]):
        loaded = read_pasted(f"{listed(statements, form)}\n{footer}")
        assert texts(loaded) == statements
        assert footer.split()[-1] in loaded.notes[0]


@pytest.mark.parametrize("footer", ["Journal of Examples", "Hand this in when you have finished."])
def test_any_line_under_a_numbered_list_is_left_out_with_a_note(footer):
    for statements in (TWENTY, [s.rstrip(".") for s in TWENTY]):
        loaded = read_pasted(f"{listed(statements)}\n{footer}", test="pi20")
        assert texts(loaded) == statements
        assert loaded.notes == [f"Left out as no statement: {footer!r} (line 21)."]


@pytest.mark.parametrize("form", ["{n}. {s}", "{s}"])
def test_a_page_may_end_anywhere_in_a_wrapped_list(form):
    lines = listed(TWENTY, form, width=45).splitlines()
    for at in range(1, len(lines)):
        assert texts(read_pasted("\n".join([*lines[:at], "Page 1 of 2", *lines[at:]]))) == TWENTY


def test_a_second_sentence_on_its_own_line_is_kept_with_a_note():
    loaded = read_pasted(listed(TWENTY).replace("\n4. ", "\nThis happens often.\n4. "), test="pi20")
    assert texts(loaded)[2] == f"{TWENTY[2]} This happens often."
    assert loaded.notes == ["Read as more of the statement above: 'This happens often.' (line 4)."]


@pytest.mark.parametrize("separator", [",", ";", "\t", None])
def test_a_table_without_a_header_gives_clean_statements(tmp_path, separator):
    given = read_materials(Path(__file__).parents[1] / "data" / "wording-no-header.txt")
    statements = texts(given)
    assert statements[7:9] == ["I often think about maps", "I like oars, more than most do"]
    assert "marks on reverse-scored items were removed" in given.notes[0]

    statements[1] = 'I say "tents"; often'
    rows = [(f"{n}{'*' * (n in {8, 9, 13, 17, 19})}", s) for n, s in enumerate(statements, 1)]
    with (tmp_path / "w.txt").open("w", newline="") as out:
        csv.writer(out, delimiter=separator or ",").writerows(row if separator else row[1:] for row in rows)
    assert texts(read_materials(tmp_path / "w.txt")) == statements


@pytest.mark.parametrize("form", ["{n}{mark}. {s}", "{n}. {mark}{s}", "{n}{mark} {s}", "{mark}{s}"])
def test_a_reversed_mark_may_come_before_its_statement(form):
    def marked(reverse):
        return "\n".join(form.format(n=n, s=s, mark="*" * (n in reverse)) for n, s in enumerate(TWENTY, 1))

    assert texts(read_pasted(marked({8, 9, 13, 17, 19}))) == TWENTY
    with pytest.raises(ProblemsError, match="items 1, 2 are marked as reversed"):
        read_pasted(marked({1, 2}))


@pytest.mark.parametrize(
    "form", ["{n}={s}", "PI20_{n},{s}", "{s},{n}", "{n}\t{s}\tforward", "{n},{s},forward"]
)
def test_remains_of_another_layout_never_reach_participants(form):
    with pytest.raises(ProblemsError, match=r"beside their wording|cells under 2"):
        read_pasted(listed(TWENTY, form))
