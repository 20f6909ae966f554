from statistics import fmean, stdev

import pytest

from facematch.studies.design.presets import preset_names
from facematch.studies.participation.simulation import simulate
from tests.support.designs import open_preset


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_runs(any_lab, preset):
    study = open_preset(any_lab, preset)
    list(simulate(any_lab.database, study.name, 2, seed=2))
    assert {row["completed"] for row in any_lab.export(study, "simulated")["participants"]} == {"true"}


def test_study_2_fixes_the_short_form_first_and_shuffles_the_rest(any_lab):
    list(simulate(any_lab.database, open_preset(any_lab, "study-2").name, 30, seed=1))
    orders = {
        tuple(r["test_order"].split(";")) for r in any_lab.export("study-2", "simulated")["participants"]
    }
    assert {(*order[:3], order[-1]) for order in orders} == {
        ("eligibility", "demographics", "ofmt-short", "aq50")
    }
    assert len(orders) == 6


@pytest.mark.parametrize("preset", ["study-3", "study-4"])
def test_a_simulated_study_exports_the_exclusions_worked_out_independently(any_lab, preset):
    list(simulate(any_lab.database, open_preset(any_lab, preset).name, 120, seed=4, dropout=0.05))
    rows = any_lab.export(preset, "simulated")["participants"]
    first = {row["participant"]: row for row in rows if row["wave"] == "1"}

    def at_least(value, limit):
        return value != "" and int(value) >= limit

    for row in rows:
        controls = [
            int(other["cfmt_total"])
            for other in rows
            if (other["wave"], other["group"], other["completed"]) == (row["wave"], "control", "true")
            and int(other["attention_errors"]) < 2
        ]
        screened, typical = first[row["participant"]]["eligible"] == "false", row["group"] != "dp"
        expected = {
            "incomplete": row["completed"] == "false" and not screened,
            "ineligible": screened,
            "attention": at_least(row["attention_errors"], 2),
            "cfmt": typical and int(row["cfmt_total"] or 72) < fmean(controls) - 2 * stdev(controls),
            "pi20": typical and at_least(row["pi20_total"], 65),
            "aq50": at_least(first[row["participant"]]["aq50_total"], 32),
        }
        assert row["reasons"] == ";".join(reason for reason, fires in expected.items() if fires)
        assert row["status"] == ("excluded" if row["reasons"] else "included")
    assert len({reason for row in rows for reason in row["reasons"].split(";") if reason}) >= 5
