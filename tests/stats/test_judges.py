import numpy as np
import pytest
from scipy.stats import norm, spearmanr
from sklearn.metrics import roc_auc_score

from facematch.stats.fusion import draw_teams, fuse, fuse_with_best, rescaled
from facematch.stats.judges import Panel, agreement, response_style

SAME = np.arange(20) < 13


def panel():
    rng = np.random.default_rng(1)
    ratings = rng.normal(2 * SAME - 1, 2, (9, 20)).round().clip(-4, 5)
    ratings[6:] = rng.normal(SAME, 1, (3, 20)) * [[1], [50], [0.01]]
    ratings[rng.random(ratings.shape) < 0.1] = np.nan
    return Panel(
        list("abcdefxyz"), ["sr"] * 4 + ["ex"] * 2 + ["dnn"] * 3, SAME, ratings, 5, frozenset({"dnn"})
    )


def test_a_teams_auc_is_scikit_learns_on_the_pairs_that_all_its_members_rated():
    ratings, fusions = rescaled(panel()), fuse(panel(), 1)
    assert np.nanmin(ratings[6:], axis=1) == pytest.approx([np.nanmin(ratings[:6])] * 3)
    assert np.nanmax(ratings[6:], axis=1) == pytest.approx([np.nanmax(ratings[:6])] * 3)
    assert len(fusions) == 3 + 6 + 9
    assert "ex+ex+ex" not in [fusion.name for fusion in fusions]
    for fusion in fusions:
        for team, auc in zip(fusion.teams[:3], fusion.aucs, strict=False):
            means = np.ma.masked_invalid(ratings[team].mean(axis=0).round(10))
            assert auc == pytest.approx(roc_auc_score(SAME[~means.mask], means.compressed()))


def test_a_team_needs_three_shared_pairs_of_each_kind():
    ratings = np.tile(np.where(SAME, 1.0, -1.0), (3, 1))
    ratings[1, 16:] = ratings[2, :11] = np.nan  # leaving b three different pairs, and c two same ones
    teams = {f.name: (len(f.aucs), f.left_out) for f in fuse(Panel([*"abc"], [*"abc"], SAME, ratings, 1), 1)}
    scored, short = (
        dict.fromkeys(["a", "b", "c", "a+b"], (1, 0)),
        dict.fromkeys(["a+c", "b+c", "a+b+c"], (0, 1)),
    )
    assert teams == scored | short
    algorithms = Panel([*"abc"], ["dnn"] * 3, SAME, ratings, None, frozenset({"dnn"}))
    assert [fusion.name for fusion in fuse_with_best(algorithms, 1)] == ["[a]", "[a]+[b]"]


def test_teams_are_seeded_even_and_repeat_no_member():
    teams, again, other = (draw_teams({"a": np.arange(4)}, "aaa", seed) for seed in (1, 1, 2))
    kinds, counts = np.unique(np.sort(teams), axis=0, return_counts=True)
    assert kinds.tolist() == [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]
    assert counts.min() > 200
    assert teams.tolist() == again.tolist() != other.tolist()


def test_the_best_algorithm_is_the_one_with_the_highest_auc():
    assert fuse_with_best(panel(), 1)[0].aucs.tolist() == [panel().aucs[6:].max()]


def test_agreement_is_spearmans_on_shared_pairs_and_needs_variance():
    ratings = np.vstack([panel().ratings, np.ones(20)])
    rho = agreement(ratings)
    assert rho[:9, :9] == pytest.approx(np.asarray(spearmanr(ratings[:9].T, nan_policy="omit").statistic))
    assert np.isnan(rho[9]).all()


def test_the_criterion_leaves_out_midpoint_answers():
    one = Panel(["a"], ["g"], np.arange(8) < 4, np.array([[5, 2, 0, np.nan, 4, 3, -1, 0]]), 5)
    assert response_style(one, 0) == pytest.approx((-(norm.ppf(2.5 / 3) + norm.ppf(2.5 / 4)) / 2, 2 / 7, 1))
