"""What a site of one part of a split may know: nothing of the other parts' queries."""

from dataclasses import replace

import polars as pl

from irbench.core.features import FeatureSet
from irbench.core.qrels import Qrels
from irbench.evaluation.source import Source
from irbench.report.model import Site


def source_in_part(site: Site) -> Source:
    """The runs, with every set of judgements cut down to the scored queries."""
    source = site.source
    if not site.is_part:
        return source

    def cut(qrels: Qrels) -> Qrels:
        return replace(qrels, frame=qrels.frame.filter(pl.col("query").is_in(site.results.queries)))

    own, others = cut(source.qrels), {name: cut(load()) for name, load in source.other_qrels.items()}
    loaders = {name: (lambda qrels=qrels: qrels) for name, qrels in others.items() if qrels.frame.height}
    # A plain source, since a store must not keep scores against judgements that it does not hold.
    return Source(source.runs, lambda: own, source.name, source.rules, other_qrels=loaders)


def features_in_part(site: Site, features: FeatureSet) -> FeatureSet:
    """The records of the scored queries, and those of documents alone."""
    if not site.is_part:
        return features
    kept = {None, *site.results.queries}
    return replace(features, load=lambda: (record for record in features if record.query in kept), count=None)
