"""What irbench has to say beside a result."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Notice:
    """A warning means that a number may mislead; a note only informs. ``code`` is stable, ``message`` is not."""

    code: str
    message: str
    level: Literal["warning", "note"] = "warning"
    run: str | None = None

    def __str__(self) -> str:
        return f"{self.run}: {self.message}" if self.run else self.message


class Noticed:
    """A result with ``notices``, which it offers as text."""

    @property
    def warnings(self) -> list[str]:
        """Why a number may mislead."""
        return _texts(self, "warning")

    @property
    def notes(self) -> list[str]:
        return _texts(self, "note")


def _texts(result: Any, level: str) -> list[str]:
    return [str(notice) for notice in result.notices if notice.level == level]
