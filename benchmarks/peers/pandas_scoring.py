"""The script that a researcher would write: totals only, and no checks."""

import sys
from importlib import import_module

pandas = import_module("pandas")  # only in the benchmark's own environment
test, path = sys.argv[1:]

if test == "ofmt-long":
    person = "Participant Private ID"
    rows = pandas.read_csv(path, sep=";", usecols=[person, "Zone Type", "Correct", "inclusionCheck"])
    rows = rows[(rows["Zone Type"] == "response_button_text") & (rows["inclusionCheck"] == "test")]
    totals = rows.groupby(person)["Correct"].sum()
else:
    items = pandas.read_csv(path, index_col="id")
    if test == "pi20":
        keyed = [f"Q{n}" for n in (8, 9, 13, 17, 19)]
        items[keyed] = 6 - items[keyed]
    else:
        agree = (2, 4, 5, 6, 7, 9, 12, 13, 16, 18, 19, 20, 21, 22, 23, 26, 33, 35, 39, 41, 42, 43, 45, 46)
        items = (items <= 2) == [n in agree for n in range(1, 51)]
    totals = items.sum(axis=1)
totals.to_csv(sys.stdout)
