"""An example plug-in: mark the eyes and the nose on a face."""

from facematch.plugin import Plugin, Test
from facematch_landmarks.manifest import FORMAT
from facematch_landmarks.task import Landmarks

plugin = Plugin(__name__, [Test("landmarks", "Marking landmarks on faces", Landmarks, minutes=2)], [FORMAT])
