from tests.report.visiting import sites, visit

__all__ = ["sites", "visit"]
