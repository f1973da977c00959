"""The XMP properties that bear on provenance."""

import contextlib
from xml.parsers import expat

from authenticity.provenance.tags import Tag

# Matched by local name: writers vary the prefixes, and some never bind them.
_PROPERTIES = ("DigitalSourceType", "AISystemUsed", "AIGC", "provenance", "UserComment")
_MAX_DEPTH = 64
_MAX_TAGS = 100


def tags(packet: bytes) -> list[Tag]:
    """Each property's values, up to the first fault in the XML."""
    # XMP allows no document type, and without one there are no entities to expand.
    if not any(name.encode() in packet for name in _PROPERTIES) or b"<!DOCTYPE" in packet:
        return []
    found: list[Tag] = []
    path: list[str] = []
    text: list[str] = []

    def add(names: list[str], value: str) -> None:
        # Lists and resource links are RDF's own wrapping round a property's value.
        properties = [name.rpartition(":")[2] for name in names if not name.startswith("rdf:")]
        if properties and properties[-1] in _PROPERTIES and value.strip():
            prefix = "ingredient " if {"Pantry", "Ingredients"} & {*properties} else ""
            found.append(Tag("xmp", prefix + properties[-1], value.strip()))

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(path) > _MAX_DEPTH or len(found) > _MAX_TAGS:
            raise expat.ExpatError
        path.append(name)
        text.clear()
        for attribute, value in attributes.items():
            if attribute == "rdf:resource" or not attribute.startswith(("xmlns:", "rdf:")):
                add([*path, attribute], value)

    def end(_: str) -> None:
        add(path, "".join(text))
        path.pop()
        text.clear()

    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = text.append
    with contextlib.suppress(expat.ExpatError):  # padding after the root element is one
        parser.Parse(packet[packet.find(b"<") :].decode(errors="replace"), True)
    return found
