"""Validates C2PA manifests with c2pa-python, offline."""

import json
from functools import lru_cache
from typing import Any, BinaryIO

from authenticity.provenance import manifests
from authenticity.provenance.tags import HUGE_MANIFEST, MANIFEST, MAX_LOADED_BYTES, Tag
from authenticity.records import C2pa, Finding, UsageError

# By default the library fetches whatever address a file names. It ignores misspelt keys.
_OFFLINE = {
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    "core": {"allowed_network_hosts": [], "decode_identity_assertions": False},
}


def check_trust_anchors(trust_anchors: str) -> None:
    """Raise `UsageError` unless the text is a PEM trust list.

    `inspect` raises the same, but only once it meets a manifest.
    """
    _context(trust_anchors)


def read(file: BinaryIO, tags: list[Tag], trust_anchors: str | None) -> tuple[C2pa, list[Finding]]:
    if HUGE_MANIFEST in tags:
        detail = f"the manifest is not read: that would load over {MAX_LOADED_BYTES >> 20} MB"
        return C2pa.UNREADABLE, [Finding("c2pa", detail)]
    if MANIFEST not in tags:
        for tag in tags:
            is_link = tag.text.lower().startswith(("http://", "https://"))
            if (tag.source, tag.key) == ("xmp", "provenance") and is_link:
                return C2pa.REMOTE, [Finding("c2pa", f"remote manifest, not fetched: {tag.text}")]
        return C2pa.ABSENT, []
    import c2pa

    context = _context(trust_anchors)
    try:
        file.seek(0)
        # Given a path, the library would trust the extension and look for a sidecar file.
        with c2pa.Reader(None, file, context=context) as reader:
            return manifests.interpret(json.loads(reader.json()))
    except Exception as error:  # the signer chose the report's shape, so it may be any
        return C2pa.UNREADABLE, [Finding("c2pa", f"the manifest cannot be read: {error}")]


@lru_cache(maxsize=4)
def _context(trust_anchors: str | None) -> Any:
    import c2pa

    if trust_anchors is None:
        return c2pa.Context.from_dict(_OFFLINE)
    if "-----BEGIN CERTIFICATE-----" not in trust_anchors:
        raise UsageError("the trust list holds no PEM certificate")
    try:
        return c2pa.Context.from_dict({**_OFFLINE, "trust": {"trust_anchors": trust_anchors}})
    except c2pa.C2paError as error:
        raise UsageError(f"the trust list cannot be read: {error}") from error
