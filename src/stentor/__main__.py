"""``python -m stentor`` is the ``stentor`` command."""

from stentor.cli.app import main

main()
