"""The options that say how to read files."""

from dataclasses import dataclass

from irbench.formats.options import ReadOptions


@dataclass(frozen=True)
class ReadingOptions:
    def for_runs(self) -> ReadOptions:
        return ReadOptions()

    def for_qrels(self) -> ReadOptions:
        return ReadOptions()

    def for_topics(self) -> ReadOptions:
        return ReadOptions()

    def for_features(self) -> ReadOptions:
        return ReadOptions()
