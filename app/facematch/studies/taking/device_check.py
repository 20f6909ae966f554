"""What the browser's check before consent needs to know of a wave's tests."""

from facematch.store.database import Database
from facematch.studies.taking.arrival import Arrival


def device_requirements(database: Database, arrival: Arrival) -> dict[str, object]:
    """Return what static/participant/consent.js compares the device with."""
    return arrival.study.file.display.model_dump()
