"""The command line: it parses, calls the workflow and prints."""

from critica.cli.app import main

__all__ = ["main"]
