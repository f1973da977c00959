"""The one shape that metadata takes, whichever container held it."""

import json
import re
from typing import Any, NamedTuple

# Free-text fields in which generators put their settings. Titles and captions are not among them.
SETTINGS_KEYS = frozenset({"parameters", "usercomment", "comment"})
MAX_WRAPPED = 100
MAX_LOADED_BYTES = 256 << 20


class Tag(NamedTuple):
    source: str  # such as "png", "exif" or "xmp"
    name: str
    text: str

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def fields(self) -> dict[str, Any]:
        """The text as a JSON object, or empty if it is not one."""
        try:
            return json.loads(self.text) if self.text.lstrip().startswith("{") else {}
        except (ValueError, RecursionError):
            return {}


# Containers only notice an embedded C2PA manifest; the C2PA library reads it.
MANIFEST = Tag("c2pa", "manifest", "")
HUGE_MANIFEST = Tag("c2pa", "huge manifest", "")


def manifest_tag(loaded_bytes: int) -> Tag:
    """The C2PA library loads `loaded_bytes`: the manifest, or in some formats the whole file."""
    return MANIFEST if loaded_bytes <= MAX_LOADED_BYTES else HUGE_MANIFEST


def text_tag(source: str, name: str, value: bytes) -> Tag:
    return Tag(source, name, value.decode(errors="replace").strip("\0 \r\n"))


def unwrap(tag: Tag) -> list[Tag]:
    """The tag, then any that are packed inside it by a writer whose format has no named fields."""
    if tag.source == "exif" and (packed := re.match(r"(?is)(prompt|workflow):(.*)", tag.text)):
        return [tag, Tag(tag.source, packed[1], packed[2])]
    fields = tag.fields if tag.key in SETTINGS_KEYS else {}
    return [tag] + [
        Tag(tag.source, name, value if isinstance(value, str) else json.dumps(value))
        for name, value in list(fields.items())[:MAX_WRAPPED]
    ]
