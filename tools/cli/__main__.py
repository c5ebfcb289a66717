"""`python -m tools.cli` is `palmgate`."""

from tools.cli.main import main

main()
