import pytest

from facematch.rules.flags import answer_flags
from facematch.tasks.contract import Response
from facematch.tasks.items import Item

VARIED = [500 + 40 * n for n in range(20)]


@pytest.mark.parametrize(
    ("answers", "times", "flags"),
    [
        ("ab" * 10, VARIED, set()),
        ("a" * 19 + "b", VARIED, {"one_answer"}),
        ("a" * 18 + "bb", VARIED, set()),
        ("a" * 19, [1] * 19, set()),
        ("a" * 20, [None] * 20, {"one_answer"}),
        ("ab" * 10, [100, 299] * 10, {"fast"}),
        ("ab" * 10, [100, 300] * 10, set()),
        ("ab" * 10, [976, 1024] * 10, {"regular"}),
        ("ab" * 10, [975, 1025] * 10, set()),
    ],
)
def test_each_flag_turns_at_its_stated_threshold(answers, times, flags):
    given = [Response(Item("x"), answer, rt_ms=ms) for answer, ms in zip(answers, times, strict=True)]
    practice = [Response(Item("p", "practice"), "a", rt_ms=1)] * 50
    assert answer_flags(practice + given) == flags
