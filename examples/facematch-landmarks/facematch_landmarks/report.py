"""The plug-in's section of the report."""

from facematch.plugin.report import Cell, ReportData, Section, Table, cell, mean


def precision(data: ReportData) -> Section:
    rows: list[list[Cell]] = [
        [given.label, cell(mean, data.included.wave(given.wave).values(given.column("mean_error")))]
        for given in data.tests
        if given.setup.test.catalogue_name == "landmarks"
    ]
    table = Table("Distance from mark to landmark", ["Test", "Mean share of the picture"], rows, digits=3)
    return Section("Landmarks", [table] if rows else [])


SECTIONS = [precision]
