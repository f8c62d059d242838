"""``python -m irbench`` is the ``irbench`` command."""

from irbench.cli.process import run

run()
