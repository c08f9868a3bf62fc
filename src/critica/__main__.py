"""Makes ``python -m critica`` the command line."""

from critica.cli import main

main()
