"""Set a study up: presets, editing it as a file or a form, and the checks before a launch."""
