"""The same trial in jsPsych, written as its documentation teaches."""

import shutil
import subprocess
from pathlib import Path

VERSION = "8.3.0"
PLUGINS = ["preload@2", "html-button-response@2", "html-keyboard-response@2"]


def install(folder: Path) -> Path:
    """Put jsPsych and the experiment into a folder that holds images/0.jpg and so on; return its page."""
    packages = [f"jspsych@{VERSION}", *(f"@jspsych/plugin-{plugin}" for plugin in PLUGINS)]
    subprocess.run(
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *packages], check=True
    )
    return Path(shutil.copy(Path(__file__).with_suffix(".html"), folder))
