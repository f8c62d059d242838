"""How much of each run's top ten is judged."""

from collections.abc import Sequence

from irbench.core.judged_run import JudgedRun
from irbench.evaluation.evaluate import score_run
from irbench.evaluation.results import Results
from irbench.evaluation.source import Source
from irbench.measures.notation import parse_measure

COVERAGE = "Judged@10"


def coverage_of(source: Source, results: Results) -> dict[str, float]:
    """By the name of the run."""
    runs, rules, measures = results.scored_runs, results.rules, [parse_measure(COVERAGE)]
    judged: Sequence[JudgedRun] = [run.judged for run in runs]
    if rules.judged_only:  # What was scored is all judged, but the reader asks about what was submitted.
        judged = list(source.judge([run.run for run in runs], judged[0].judgements, rules.changed(judged_only=False)))
    return {
        run.name: score_run(run.run, full, measures, run.numbers).mean[COVERAGE]
        for run, full in zip(runs, judged, strict=True)
    }
