"""The `authenticity` command. It only calls the library and prints what comes back."""

from authenticity.cli.commands import main

__all__ = ["main"]
