"""The settings that generators write into their output.

Each rule needs both the generator's own field and its own layout, so that a caption that mentions
a generator, or another program's field of the same name, declares nothing.
"""

import re
from collections.abc import Callable, Iterator

from authenticity.provenance.tags import SETTINGS_KEYS, Tag
from authenticity.records import Declaration, Finding

_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_INVOKEAI_KEYS = ("invokeai_metadata", "invokeai_graph", "invokeai_workflow", "sd-metadata")


def _automatic1111(tag: Tag) -> bool:
    lines = re.findall(r"(?m)^Steps: \d+,.*", tag.text) if tag.key in SETTINGS_KEYS else []
    return any(re.search(r", (Sampler: |CFG scale: \d|Seed: -?\d)", line) for line in lines)


def _comfyui(tag: Tag) -> bool:
    if tag.key == "workflow":
        fields = tag.fields
        return isinstance(fields.get("nodes"), list) and bool({"links", "last_node_id"} & {*fields})
    nodes = tag.fields.values() if tag.key == "prompt" or tag.key in SETTINGS_KEYS else ()
    return any(isinstance(node, dict) and "class_type" in node for node in nodes)


def _fooocus(tag: Tag) -> bool:
    if tag.key in ("fooocus_scheme", "makernote"):
        return tag.text in ("fooocus", "a1111")
    return tag.key in ("software", "version") and tag.text.startswith("Fooocus v")


def _invokeai(tag: Tag) -> bool:
    if tag.key == "dream":  # a prompt, then command-line options for the steps and the seed
        return bool(re.search(r" -[sS] ?\d", tag.text))
    return tag.key in _INVOKEAI_KEYS and bool(tag.fields)


def _stamp(key: str, pattern: str) -> Callable[[Tag], bool]:
    """The rule for a generator that fills one field with fixed words."""
    return lambda tag: tag.key == key and bool(re.fullmatch(pattern, tag.text))


RULES: dict[str, Callable[[Tag], bool]] = {
    "Automatic1111": _automatic1111,
    "ComfyUI": _comfyui,
    "Fooocus": _fooocus,
    "InvokeAI": _invokeai,
    "NovelAI": _stamp("software", r"NovelAI( Diffusion.*)?"),
    "DALL-E": _stamp("usercomment", r"Made with OpenAI (Labs|DALL-E)"),
    "Ideogram": _stamp("make", r"Ideogram AI"),
    "MFLUX": _stamp("mflux_version", r"\d.*"),
}


def findings(tags: list[Tag]) -> Iterator[Finding]:
    found = {name: hits for name, rule in RULES.items() if (hits := list(filter(rule, tags)))}
    if len(found) > 1:  # the others can write its layout too
        found.pop("Automatic1111", None)
    for name, hits in found.items():
        fields = ", ".join(dict.fromkeys(tag.name for tag in hits))
        yield Finding(hits[0].source, f"{name} metadata in {fields}", Declaration.GENERATED, name)
    yield from _hints(tags)


def _hints(tags: list[Tag]) -> Iterator[Finding]:
    """Habits of a generator that state nothing, and so are no declaration."""
    signed = _stamp("imagedescription", r"Signature: [A-Za-z0-9+/=]{64,}")
    if any(map(signed, tags)) and any(map(_stamp("artist", _UUID), tags)):
        detail = "unverified hint of Grok: a Signature text, with a UUID as the Artist"
        yield Finding("exif", detail, generator="Grok")
