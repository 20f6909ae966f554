"""The sections of a study's report. `contents.py` puts them in order."""
