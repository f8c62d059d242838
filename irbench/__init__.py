"""Evaluate ranking systems, run evaluation campaigns and publish leaderboards.

The names here are the whole public interface. Each loads on first use, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from irbench.core.errors import InputError as InputError
else:
    _NAMES_BY_MODULE = {
        "core.errors": ("IrbenchError", "InputError", "StoreError", "UsageError"),
        "core.features": ("FeatureRecord", "FeatureSet", "SparseVector"),
        "core.judged_run": ("JudgedRun",),
        "core.qrels": ("Qrels",),
        "core.rules": ("Rules",),
        "core.run": ("Run",),
        "core.split": ("Split",),
        "core.texts": ("Document", "Topic"),
        "formats.reading": (
            "ReadOptions",
            "read_documents",
            "read_features",
            "read_qrels",
            "read_run",
            "read_runs",
            "read_topics",
        ),
        "formats.writing": ("write_qrels", "write_run"),
        "measures.registry": ("measure",),
        "evaluation.evaluate": ("evaluate",),
        "evaluation.results": ("Results",),
        "evaluation.search": ("run_search",),
        "stats.compare": ("compare",),
        "classify.classify": ("evaluate_classifiers",),
        "features.profile": ("profile_features",),
        "features.export": ("export_features",),
        "features.search": ("search_features",),
        "features.splits": ("split",),
        "features.crossval": ("crossval",),
        "campaign.validation": ("validate",),
        "campaign.pooling": ("pool",),
        "campaign.agreement": ("agreement",),
        "campaign.reusability": ("reusability",),
        "campaign.fusion": ("fuse",),
        "store.store": ("connect", "Store"),
        "store.campaign": ("Campaign",),
        "report.site": ("write_report",),
    }
    _MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'irbench' has no attribute {name!r}")
        return getattr(import_module(f"irbench.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
