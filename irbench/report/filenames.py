"""File names for users' names: safe on every disk and in every URL, and distinct even where case is ignored."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LONGEST = 60
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def file_stems(names: Sequence[str]) -> list[str]:
    """A stem for each of these distinct names. Names that would share one each add a digest of their own."""
    stems = [_readable(name) for name in names]
    uses = Counter(stem.lower() for stem in stems)
    return [
        stem if stem and uses[stem.lower()] == 1 and not _WINDOWS_DEVICE.fullmatch(stem) else _with_digest(stem, name)
        for name, stem in zip(names, stems, strict=True)
    ]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _readable(name: str) -> str:
    """Dots go too, since a web server may run ``x.php.html``; so does a leading underscore, which Jekyll hides."""
    unaccented = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return re.sub(r"[^A-Za-z0-9_]+", "-", unaccented)[:_LONGEST].strip("-_")


def _with_digest(stem: str, name: str) -> str:
    # No readable stem holds two hyphens in a row.
    return f"{stem or 'x'}--{digest(name.encode(errors='surrogatepass'))}"
