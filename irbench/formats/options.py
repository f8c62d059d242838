"""How to read a file where its content does not say."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """The defaults detect everything from content."""
