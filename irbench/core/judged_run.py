"""The judged run: all that measures need to know of a run, in a few flat arrays."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from irbench.core.arrays import Bools, Floats, Ints, changes, offsets_of, positions, running_count, segment_sum
from irbench.core.judgements import Judgements
from irbench.core.notice import Notice
from irbench.core.rules import Rules

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class JudgedRun:
    """Where a run put the judged documents, for all judged queries at once.

    ``present`` and ``retrieved`` have a value per query of ``judgements``: whether the run has it, and how many
    documents came back. The other arrays have a value per *hit*, a document both retrieved and judged, ordered by
    query and rank: which ``judgement`` it is, its ``rank`` from 1, its ``score`` (NaN if the run has none), and the
    first and last rank of its group of tied documents.
    """

    judgements: Judgements
    rules: Rules
    present: Bools
    retrieved: Ints
    judgement: Ints
    rank: Ints
    score: Floats
    tie_first: Ints
    tie_last: Ints
    notices: tuple[Notice, ...] = ()
    _shared: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        """The number of queries."""
        return len(self.retrieved)

    @cached_property
    def query(self) -> Ints:
        """For each hit, the number of its query."""
        return self.judgements.query[self.judgement]

    @cached_property
    def offsets(self) -> Ints:
        """Query ``q`` owns the hits from ``offsets[q]`` to ``offsets[q + 1]``."""
        return offsets_of(np.bincount(self.query, minlength=len(self)))

    @cached_property
    def grade(self) -> Floats:
        return self.judgements.grade[self.judgement]

    @cached_property
    def relevant(self) -> Bools:
        """For each hit, whether its grade reaches the threshold."""
        return self.grade >= self.rules.rel

    @cached_property
    def relevant_so_far(self) -> Ints:
        """For each hit, the relevant documents down to its rank."""
        return running_count(self.relevant, self.offsets)

    @cached_property
    def relevant_retrieved(self) -> Floats:
        """For each query, the relevant documents that came back."""
        return self.sum(self.relevant)

    @cached_property
    def relevant_total(self) -> Floats:
        """For each query, its relevant documents, retrieved or not."""
        return self.sum_judgements(self.judgements.grade >= self.rules.rel)

    @cached_property
    def nonrelevant_total(self) -> Floats:
        """For each query, the documents judged not relevant. A negative grade is no such judgement."""
        grade = self.judgements.grade
        return self.sum_judgements((grade >= 0) & (grade < self.rules.rel))

    def sum(self, values: NDArray[Any]) -> Floats:
        """A value per hit, summed for each query."""
        return segment_sum(values, self.query, len(self))

    def sum_judgements(self, values: NDArray[Any]) -> Floats:
        """A value per judgement, summed for each query."""
        return segment_sum(values, self.judgements.query, len(self))

    def first_relevant_rank(self, default: float) -> Floats:
        ranks = np.full(len(self), default, dtype=np.float64)
        first = self.relevant & (self.relevant_so_far == 1)
        ranks[self.query[first]] = self.rank[first]
        return ranks

    def top(self, cutoff: int | Ints | None) -> "JudgedRun":
        """The run cut at a rank, which may differ by query."""
        if cutoff is None or (self.retrieved <= cutoff).all():
            return self
        if isinstance(cutoff, int):
            return self.shared(("top", cutoff), lambda: self._cut(np.minimum(self.retrieved, cutoff)))
        return self._cut(np.minimum(self.retrieved, cutoff))

    def with_threshold(self, rel: float) -> "JudgedRun":
        if rel == self.rules.rel:
            return self
        return self.shared(("rel", rel), lambda: replace(self, rules=self.rules.changed(rel=rel)))

    def condensed(self) -> "JudgedRun":
        """The run without its unjudged and negatively graded documents, the rest moving up."""
        return self.shared("condensed", self._condense)

    def under_rules(self) -> "JudgedRun":
        """The run as measures see it: cut at the rules' depth, then condensed if they ask for that."""
        cut = self.top(self.rules.depth)
        return cut.condensed() if self.rules.judged_only else cut

    def only(self, hits: Bools | Ints) -> "JudgedRun":
        """The run with the other hits turned into unjudged documents."""
        names = ("judgement", "rank", "score", "tie_first", "tie_last")
        return replace(self, **{name: getattr(self, name)[hits] for name in names})

    def shared(self, key: object, compute: Callable[[], T]) -> T:
        """Work that several measures need, done once. ``key`` must hold all that it depends on but this run."""
        if key not in self._shared:
            self._shared[key] = compute()
        result: T = self._shared[key]
        return result

    def _cut(self, retrieved: Ints) -> "JudgedRun":
        kept = self.only(self.rank <= retrieved[self.query])
        return replace(kept, retrieved=retrieved, tie_last=np.minimum(kept.tie_last, retrieved[kept.query]))

    def _condense(self) -> "JudgedRun":
        kept = self.only(self.grade >= 0)
        rank = positions(kept.offsets)
        starts = np.flatnonzero(changes(kept.query, kept.tie_first))
        sizes = np.diff(starts, append=len(rank))
        return replace(
            kept,
            rules=self.rules.changed(judged_only=True),
            retrieved=np.diff(kept.offsets),
            rank=rank,
            tie_first=np.repeat(rank[starts], sizes),
            tie_last=np.repeat(rank[starts] + sizes - 1, sizes),
        )
