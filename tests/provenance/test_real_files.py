import re
from pathlib import Path

import pytest

from authenticity.provenance import inspect
from authenticity.records import Provenance

FILES = Path(__file__).parents[2] / "../shared/awkward/files"
pytestmark = pytest.mark.skipif(not FILES.exists(), reason="needs ../shared")

# The C2PA state, the declaration, the generator, and words from one of the findings.
EXPECTED = {
    "adobe-20220124-CA.jpg": ("valid", "none", None, "signer untrusted"),
    "adobe-20220124-CACAICAICICA.jpg": ("valid", "none", None, "ingredient CA.jpg"),
    "adobe-20220124-E-dat-CA.jpg": ("invalid", "none", None, "dataHash.mismatch"),
    "adobe-20220124-E-sig-CA.jpg": ("invalid", "none", None, "claimSignature.mismatch"),
    "adobe-20220124-E-clm-CAICAI.jpg": ("invalid", "none", None, "manifest.missing"),
    "adobe-20220124-CIE-sig-CA.jpg": ("valid", "none", None, "E-sig-CA.jpg .*claimSignature"),
    "C.jpg": ("valid", "none", None, "algorithmicMedia"),
    "ocsp.jpg": ("valid", "partly_generated", "Adobe Firefly", "ingredient .*trainedAlgo"),
    "C_with_CAWG_data.jpg": ("valid", "none", None, "digitalCapture"),
    "cloud.jpg": ("remote", "none", None, "not fetched: https://cai-manifests"),
    "prerelease.jpg": ("unreadable", "none", None, "prerelease"),
    "video1.mp4": ("valid", "none", None, "signer untrusted"),
    "firefly-1.png": ("valid", "generated", "Adobe Firefly", "trainedAlgorithmicMedia"),
    "grok-1.jpg": ("absent", "none", "Grok", "unverified hint"),
    "ai_elevenlabs.mp3": ("invalid", "generated", "ElevenLabs", "signingCredential.expired"),
    "ai_midjourney_1.png": ("absent", "generated", None, "trainedAlgorithmicMedia"),
    "ai_xmp.jpg": ("absent", "generated", "DALL-E 3", "AISystemUsed"),
    "multi_image_1.jpg": ("absent", "generated", None, "AIGC label 1"),
    "automatic1111_cropped.png": ("absent", "generated", "Automatic1111", "parameters"),
    "automatic1111_stealth.png": ("absent", "generated", "Automatic1111", "parameters"),
    "text_after_idat.png": ("absent", "generated", "Automatic1111", "parameters"),
    "img2img_cropped.png": ("absent", "generated", "ComfyUI", "prompt, workflow"),
    "fooocus1_cropped.png": ("absent", "generated", "Fooocus", "fooocus_scheme"),
    "novelai1_cropped.png": ("absent", "generated", "NovelAI", "Software"),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_files_that_say_something(name):
    state, declaration, generator, words = EXPECTED[name]
    provenance = inspect(FILES / name)
    assert (provenance.c2pa, provenance.declaration) == (state, declaration)
    generators = {found.generator for found in provenance.findings} - {None, "Adobe Photoshop"}
    assert generators == {generator} - {None}
    assert any(re.search(words, found.detail) for found in provenance.findings)
    assert not any(found.trusted for found in provenance.findings)


def test_the_other_files_say_nothing():
    found = {path.name: inspect(path) for path in FILES.iterdir() if path.name not in EXPECTED}
    assert found == dict.fromkeys(found, Provenance())
