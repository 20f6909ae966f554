"""The age and gender of the included people."""

from facematch.output.report.data import ReportData
from facematch.output.report.document import Block, Cell, Section, Table
from facematch.output.report.measures import AGE, genders, with_total
from facematch.output.report.sections.descriptives import SUMMARY, summary
from facematch.stats.estimates import percentage


def section(data: ReportData) -> Section:
    ages: list[list[Cell]] = []
    shares: list[list[Cell]] = []
    for group, people in with_total(data, data.included.wave(1)).items():
        if people.having("age"):
            ages.append([group, *summary(AGE, people.values("age"))])
        given = genders(people)
        for gender in sorted(set(given)):
            count = given.count(gender)
            shares.append([group, gender, count, len(given), percentage(count, len(given))])
    note = "Of the people included in the first wave who answered." if len(data.waves) > 1 else ""
    tables = [
        Table("Age in years, of included people", ["Group", *SUMMARY], ages, note, digits=1),
        Table("Gender of included people", ["Group", "Gender", "People", "n", "%"], shares, note, digits=1),
    ]
    blocks: list[Block] = [table for table in tables if table.rows]
    if not blocks and "gender" in data.study.collected_columns(1):
        blocks = ["No included person has given their age or gender."]
    return Section("Demographics", blocks)
