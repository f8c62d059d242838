"""The options that give runs their team and other metadata."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irbench.core.run import Run


@dataclass(frozen=True)
class SubmissionOptions:
    def describe(self, runs: Sequence["Run"]) -> list["Run"]:
        return list(runs)
