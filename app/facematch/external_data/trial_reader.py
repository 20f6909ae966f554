"""What the readers of every layout of trials share."""

from abc import ABC, abstractmethod
from functools import lru_cache

from facematch.external_data.coding import declared_answers, spelling
from facematch.external_data.people import People
from facematch.external_data.request import Request
from facematch.external_data.runs import Runs
from facematch.external_data.trial_cells import PAIR_LABELS
from facematch.materials.formats.pair_manifest import pair_key
from facematch.tables import cells
from facematch.tables.reader import Table
from facematch.tasks.items import DIFFERENT, SAME
from facematch.tasks.memory.three_choice import CHOICES


class TrialReader(ABC):
    def __init__(self, request: Request, table: Table) -> None:
        self.request = request
        self.table = table
        self.runs = Runs(table.name)
        self.people = People(table, request.id_column, required=True)
        request.notes.extend(self.people.notes)
        self.is_memory = request.is_memory
        self.options = CHOICES if self.is_memory else (SAME, DIFFERENT)
        # The option that each label stands for: as is usual, and as --answers says.
        self.usual = {choice: choice for choice in CHOICES} if self.is_memory else PAIR_LABELS
        codes = declared_answers(request.answers, self.options) if request.answers else {}
        self.declared = {label: self.options[code - 1] for label, code in codes.items()}
        self.option = lru_cache(maxsize=1024)(self._option)

    @abstractmethod
    def read(self) -> Runs: ...

    def _option(self, text: str) -> str | None:
        """A response, or the right one."""
        if option := self.declared.get(spelling(text)) or self.usual.get(spelling(text)):
            return option
        try:
            return cells.choice(text, self.usual, "") if self.is_memory else pair_key(text)
        except cells.CellError:
            options = "1, 2 or 3" if self.is_memory else "same or different"
            raise cells.CellError(f"{cells.quoted(text)} is not {options}; --answers names others") from None
