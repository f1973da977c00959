"""China's label for generated content (GB 45438-2025)."""

import html
from collections.abc import Iterator
from typing import Any

from authenticity.provenance.tags import SETTINGS_KEYS, Tag
from authenticity.records import Declaration, Finding

_MEANINGS = {"1": "generated", "2": "possibly generated", "3": "suspected to be generated"}
_OWN_FIELDS = ("contentprod", "contentprop", "produceid", "propagateid", "reservedcode")


def findings(tags: list[Tag]) -> Iterator[Finding]:
    for tag in tags:
        if tag.key != "aigc" and tag.key not in SETTINGS_KEYS:
            continue
        fields = _fields(tag)
        # Under another key, "Label" alone could belong to any program.
        if not fields or not (tag.key == "aigc" or any(f.startswith(_OWN_FIELDS) for f in fields)):
            continue
        label = str(fields.get("label", fields.get("lable", "missing"))).strip()
        detail = f"unverified AIGC label {label}: {_MEANINGS.get(label, 'meaning not stated')}"
        if producer := fields.get("contentproducer"):
            detail += f"; producer {producer}"
        yield Finding(
            tag.source, detail, Declaration.GENERATED if label == "1" else Declaration.NONE
        )


def _fields(tag: Tag) -> dict[str, Any]:
    # Some writers escape the JSON for XML twice, or escape it outside XML.
    fields = tag.fields or tag._replace(text=html.unescape(tag.text)).fields
    fields = {name.strip().lower(): value for name, value in fields.items()}
    inner = fields.get("aigc")
    if isinstance(inner, str):
        return _fields(tag._replace(text=inner))
    if isinstance(inner, dict):
        return {name.strip().lower(): value for name, value in inner.items()}
    return fields
