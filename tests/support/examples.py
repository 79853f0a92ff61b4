"""Runs the scripts in examples/ in this process."""

import runpy
import sys
from pathlib import Path
from unittest import mock

EXAMPLES = Path(__file__).parents[2] / "examples"


def definitions(script, *args, name=None):
    """As when Python runs a script, its siblings can be imported."""
    argv, path = [script, *map(str, args)], [str(EXAMPLES), *sys.path]
    with mock.patch.object(sys, "argv", argv), mock.patch.object(sys, "path", path):
        return runpy.run_path(str(EXAMPLES / script), run_name=name)


def run(script, *args):
    definitions(script, *args, name="__main__")
