"""A test collection made from the running Python's standard library."""

import ast
import random
import sysconfig
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from irbench.core.errors import IrbenchError
from irbench.core.progress import track
from irbench.core.texts import Document, Topic

QUERIES = 200
_MIN_METHODS = 3
_MIN_SUMMARY_WORDS = 4

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Collection:
    documents: dict[str, Document]
    topics: dict[str, Topic]
    qrels: dict[str, dict[str, int]]


def standard_library() -> Collection:
    """Documents are functions and a query is a class's summary; its methods get grade 2, the rest of its module 1."""
    folder = Path(sysconfig.get_path("stdlib"))
    documents: dict[str, Document] = {}
    topics: dict[str, Topic] = {}
    qrels: dict[str, dict[str, int]] = {}
    for path in track(sorted(folder.glob("*.py")), "Reading the standard library"):
        source = path.read_text(encoding="utf-8", errors="replace")
        tree = _parsed(source)
        in_module = {document.id: document for document in _documents(path.stem, tree, source.split("\n"))}
        documents |= in_module
        for query, summary in _summaries(path.stem, tree):
            grades = {doc: 2 if doc.startswith(f"{query}.") else 1 for doc in in_module}
            if list(grades.values()).count(2) >= _MIN_METHODS:
                topics[query], qrels[query] = Topic(summary, {"module": path.stem}), grades
    if not topics:
        raise IrbenchError(
            f"There is no Python source in {folder}", "Run the demo with a Python that ships its source."
        )
    chosen = sorted(random.Random(0).sample(sorted(topics), min(QUERIES, len(topics))))
    return Collection(documents, {query: topics[query] for query in chosen}, {query: qrels[query] for query in chosen})


def _parsed(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError):
            return ast.parse("")


def _documents(module: str, tree: ast.Module, lines: list[str]) -> Iterator[Document]:
    classes = [(f"{module}.{node.name}", node.body) for node in tree.body if isinstance(node, ast.ClassDef)]
    for owner, body in [(module, tree.body), *classes]:
        for node in body:
            if isinstance(node, Function):
                text = "\n".join(line[node.col_offset :] for line in lines[node.lineno - 1 : node.end_lineno])
                title = f"{node.name}({ast.unparse(node.args)})"
                yield Document(f"{owner}.{node.name}", title, text, {"module": module})


def _summaries(module: str, tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            summary = (ast.get_docstring(node) or "").partition("\n")[0].strip()
            if len(summary.split()) >= _MIN_SUMMARY_WORDS:
                yield f"{module}.{node.name}", summary
