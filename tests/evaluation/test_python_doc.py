import re
from pathlib import Path


def test_the_examples_run():
    text = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    assert (names["results"].runs, names["run"].name) == (("bm25", "dense"), "overlap")
