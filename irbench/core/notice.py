"""What irbench has to say beside a result."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Notice:
    """A warning means that a number may mislead; a note only informs. ``code`` is stable, ``message`` is not."""

    code: str
    message: str
    level: Literal["warning", "note"] = "warning"
    run: str | None = None

    def __str__(self) -> str:
        return f"{self.run}: {self.message}" if self.run else self.message
