"""IPTC's digital source types, which both XMP and C2PA use."""

import re
from collections.abc import Iterator

from authenticity.provenance.tags import Tag
from authenticity.records import Declaration, Finding

_PREFIX = re.compile(r"^https?://(cv\.iptc\.org/newscodes|c2pa\.org)/digitalsourcetype/", re.I)
_GENERATIVE = {
    "trainedalgorithmicmedia": Declaration.GENERATED,
    "compositewithtrainedalgorithmicmedia": Declaration.PARTLY_GENERATED,
    "compositesynthetic": Declaration.PARTLY_GENERATED,
}
_AMBIGUOUS = frozenset({"composite", "virtualrecording", "screencapture"})


def source_type(
    source: str, subject: str, value: str, *, whole: bool, generator: str | None = None
) -> Finding:
    """What a source type declares. `whole` is false when it describes only a part of the file."""
    name = _PREFIX.sub("", value.strip())
    declaration = _GENERATIVE.get(name.lower(), Declaration.NONE)
    detail = f"{subject}: source type {name}"
    if declaration is Declaration.NONE:
        ambiguous = name.lower() in _AMBIGUOUS
        meaning = "may or may not hold generated content" if ambiguous else "no generative claim"
        return Finding(source, f"{detail} ({meaning})")
    return Finding(
        source, detail, declaration if whole else Declaration.PARTLY_GENERATED, generator
    )


def findings(tags: list[Tag]) -> Iterator[Finding]:
    stated = [tag for tag in tags if tag.text.lower() not in ("", "none", "null", "n/a")]
    system = next((tag for tag in stated if tag.key == "aisystemused"), None)
    generator = system.text if system else None
    types = [tag for tag in stated if tag.key.removeprefix("ingredient ") == "digitalsourcetype"]
    for tag in types:
        whole = tag.key == "digitalsourcetype"
        subject = "the file" if whole else "an ingredient"
        yield source_type(tag.source, subject, tag.text, whole=whole, generator=generator)
    if system:
        # A source type says how much the system made, so it decides when there is one.
        declaration = Declaration.NONE if types else Declaration.GENERATED
        yield Finding(system.source, f"AISystemUsed: {generator}", declaration, generator)
