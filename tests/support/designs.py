"""Studies of several tests, on synthetic materials."""

import tomllib

from facematch.studies.design.presets import new_study_file
from facematch.studies.design.versions import set_open
from facematch.studies.library import import_materials
from tests.support.lab import EXITS
from tests.support.running import sample_materials


def entry(lab, test, loaded=None, name=None, **more):
    """A [[tests]] entry, with its materials imported."""
    import_materials(lab.database, name or test, loaded or sample_materials(test))
    return {"test": test, "materials": name or test, **more}


def open_preset(lab, preset, **changes):
    file = tomllib.loads(new_study_file(preset, preset))
    for listed in file["tests"]:
        if "materials" in listed:
            entry(lab, listed["test"], name=listed["materials"])
    file["recruiter"]["exits"] = EXITS
    for number, wave in enumerate(file.get("later_waves", []), 2):
        wave["exits"] = {"finished": f"WAVE{number}"}
    return set_open(
        lab.database, lab.save({**file, "consent": "Agree?", "contact": "", **changes}).name, True
    )
