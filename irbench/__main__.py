"""``python -m irbench`` is the ``irbench`` command."""

from irbench.cli.main import main

main()
