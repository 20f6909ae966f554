import pytest
from hypothesis import given
from hypothesis import strategies as st

from facematch.plugins.questionnaires.scales import AQ50, PI20

AQ_AGREE = {2, 4, 5, 6, 7, 9, 12, 13, 16, 18, 19, 20, 21, 22, 23, 26, 33, 35, 39, 41, 42, 43, 45, 46}
aq_answers = st.lists(st.integers(1, 4), min_size=50, max_size=50)


@given(st.lists(st.integers(1, 5), min_size=20, max_size=20))
def test_the_pi20_reverses_five_items(answers):
    reversal = sum(6 - 2 * answers[n - 1] for n in (8, 9, 13, 17, 19))
    assert PI20.score(answers) == {"total": sum(answers) + reversal}


@given(aq_answers)
def test_the_aq_gives_a_point_for_either_strength_and_its_subscales_add_up(answers):
    total, *subscales = AQ50.score(answers).values()
    assert total == sum(subscales) == sum((x <= 2) == (n in AQ_AGREE) for n, x in enumerate(answers, 1))


@given(aq_answers)
def test_aq_item_1_scores_on_disagreeing(answers):
    agree, disagree = (AQ50.score([first, *answers[1:]]) for first in (1, 4))
    assert {name for name in agree if disagree[name] == agree[name] + 1} == {"total", "social_skill"}


@given(aq_answers, st.integers(1, 50))
def test_a_blank_item_blanks_the_total_and_its_own_subscale(answers, blank):
    answers[blank - 1] = None
    blanked = [name for name, value in AQ50.score(answers).items() if value is None]
    assert blanked == ["total", *(name for name in AQ50.items[blank - 1].subscales)]


@pytest.mark.parametrize("answers", [[0] * 20, [6] * 20, [-1] * 20, [1] * 19, [1] * 21])
def test_what_is_not_a_full_set_of_answers_is_never_totalled(answers):
    with pytest.raises(ValueError, match="pi20"):
        PI20.score(answers)
