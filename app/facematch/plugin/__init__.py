"""All that a plug-in needs to define a test. docs/extending.md shows how.

`facematch.plugin.files` adds the scoring of outside files, `facematch.plugin.report` the parts of a report,
and `facematch.plugin.testing` the contract test. Nothing else in facematch is meant to be imported.
"""

from facematch.catalogue import Plugin, Test
from facematch.errors import ProblemsError, UserError
from facematch.materials.image_loading import convert_images
from facematch.materials.manifest import (
    MAX_ROWS,
    Entry,
    Format,
    ImportOptions,
    Loaded,
    Manifest,
    Review,
    pair_key,
    refusal,
)
from facematch.materials.sources import Folder, ImageSource, tidy_path
from facematch.phrases import counted, some
from facematch.rules.exclusions import SittingRow
from facematch.rules.settings import SampleNorm
from facematch.stats.descriptive import mean, median, pearson
from facematch.stats.detection import auc, sensitivity
from facematch.tables import cells
from facematch.tables.cells import optional_text, quoted
from facematch.tables.reader import Columns, Row, Table, column_key, read_headerless, read_table
from facematch.tasks.contract import (
    ATTENTION_COLUMN,
    Column,
    PictureSettings,
    Response,
    Scores,
    Settings,
    StaircaseStep,
    Subscore,
    Tally,
    Task,
    Trial,
    Value,
    after_practice,
    evenly_split,
    tally_bins,
    with_rests,
)
from facematch.tasks.items import (
    ABSENT,
    BINS,
    DIFFERENT,
    INCONCLUSIVE,
    INVERTED,
    SAME,
    UNSTATED,
    UPRIGHT,
    Binning,
    Calibration,
    Item,
    Kind,
    Materials,
    leaning,
    variant_name,
)
from facematch.tasks.observer import Observer, reaction_time_ms
from facematch.tasks.question_list import QuestionList
from facematch.tasks.screens import (
    LONGEST_RESPONSE,
    TICK_SEPARATOR,
    Control,
    Display,
    Question,
    Screen,
    Slider,
)

__all__ = [
    "ABSENT",
    "ATTENTION_COLUMN",
    "BINS",
    "DIFFERENT",
    "INCONCLUSIVE",
    "INVERTED",
    "LONGEST_RESPONSE",
    "MAX_ROWS",
    "SAME",
    "TICK_SEPARATOR",
    "UNSTATED",
    "UPRIGHT",
    "Binning",
    "Calibration",
    "Column",
    "Columns",
    "Control",
    "Display",
    "Entry",
    "Folder",
    "Format",
    "ImageSource",
    "ImportOptions",
    "Item",
    "Kind",
    "Loaded",
    "Manifest",
    "Materials",
    "Observer",
    "PictureSettings",
    "Plugin",
    "ProblemsError",
    "Question",
    "QuestionList",
    "Response",
    "Review",
    "Row",
    "SampleNorm",
    "Scores",
    "Screen",
    "Settings",
    "SittingRow",
    "Slider",
    "StaircaseStep",
    "Subscore",
    "Table",
    "Tally",
    "Task",
    "Test",
    "Trial",
    "UserError",
    "Value",
    "after_practice",
    "auc",
    "cells",
    "column_key",
    "convert_images",
    "counted",
    "evenly_split",
    "leaning",
    "mean",
    "median",
    "optional_text",
    "pair_key",
    "pearson",
    "quoted",
    "reaction_time_ms",
    "read_headerless",
    "read_table",
    "refusal",
    "sensitivity",
    "some",
    "tally_bins",
    "tidy_path",
    "variant_name",
    "with_rests",
]
