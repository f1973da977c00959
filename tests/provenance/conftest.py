import io
from datetime import UTC, datetime, timedelta

import av
import c2pa
import numpy as np
import pillow_heif
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from PIL import Image

from authenticity.provenance import inspect

CODECS = {"mp3": "mp3", "flac": "flac", "ogg": "libopus", "webm": "libopus", "mp4": "aac"}


@pytest.fixture
def read(tmp_path):
    """Inspects bytes, under a name that misleads."""

    def read(content, trust_anchors=None):
        path = tmp_path / "misnamed.m3u8"
        path.write_bytes(content)
        return inspect(path, trust_anchors)

    return read


@pytest.fixture(scope="session")
def picture():
    def picture(image_format, image=None, **options):
        image, saved = image or Image.new("RGB", (16, 16), "teal"), io.BytesIO()
        if image_format == "HEIF":
            pillow_heif.from_pillow(image).save(saved, **options)
        else:
            image.save(saved, image_format, **options)
        return saved.getvalue()

    return picture


@pytest.fixture(scope="session")
def recording():
    def recording(container_format, video=False, **tags):
        saved = io.BytesIO()
        options = {"movflags": "use_metadata_tags"} if container_format in ("mp4", "mov") else {}
        with av.open(saved, "w", container_format, container_options=options) as container:
            container.metadata.update(tags)
            if video:
                stream = container.add_stream("mpeg4", 25, width=32, height=32)
                frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            else:
                codec = CODECS.get(container_format, "pcm_s16le")
                stream = container.add_stream(codec, 48_000, layout="mono")
                frame = av.AudioFrame.from_ndarray(np.zeros((1, 9600), np.int16), layout="mono")
                frame.sample_rate = 48_000
            container.mux(stream.encode(frame) + stream.encode())
        return saved.getvalue()

    return recording


class Authority:
    """A root certificate, and a signer that it vouches for."""

    def __init__(self, name, *extensions):
        root_key, self._key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

        def issue(subject, key, *extra):
            is_root, now = key is root_key, datetime.now(UTC)
            builder = x509.CertificateBuilder(
                issuer_name=x509.Name.from_rfc4514_string(f"CN=root,O={name}"),
                subject_name=x509.Name.from_rfc4514_string(f"CN={subject},O={name}"),
                public_key=key.public_key(),
                serial_number=x509.random_serial_number(),
                not_valid_before=now - timedelta(days=1),
                not_valid_after=now + timedelta(days=1),
            )
            for extension in (
                x509.BasicConstraints(is_root, None),
                x509.KeyUsage(True, *[False] * 4, is_root, *[False] * 3),
                x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
                x509.AuthorityKeyIdentifier.from_issuer_public_key(root_key.public_key()),
                *extra,
            ):
                builder = builder.add_extension(extension, critical=False)
            return builder.sign(root_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

        usage = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.EMAIL_PROTECTION])
        self.root = issue("root", root_key).decode()
        self._certificate = issue("signer", self._key, usage, *extensions).decode()

    def sign(
        self, content, mime, *actions, ingredient=None, assertions=(), remote=None, trust=None
    ):
        """`ingredient` is its description and a JPEG. `trust` is the signer's own trust list."""
        settings = {
            "builder": {"thumbnail": {"enabled": False}},
            "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
        }
        context = c2pa.Context.from_dict(
            settings | ({"trust": {"trust_anchors": trust}} if trust else {})
        )
        manifest = {
            "claim_generator_info": [{"name": "Writer"}],
            "assertions": [{"label": "c2pa.actions", "data": {"actions": actions}}, *assertions],
        }
        signer = c2pa.Signer.from_callback(
            lambda data: self._key.sign(data, ec.ECDSA(hashes.SHA256())),
            c2pa.C2paSigningAlg.ES256,
            self._certificate,
        )
        signed = io.BytesIO()
        with signer, c2pa.Builder(manifest, context=context) as builder:
            if ingredient:
                builder.add_ingredient(ingredient[0], "image/jpeg", io.BytesIO(ingredient[1]))
            if remote:
                builder.set_remote_url(remote)
                builder.set_no_embed()
            builder.sign(signer, mime, io.BytesIO(content), signed)
        return signed.getvalue()


@pytest.fixture(scope="session")
def authority():
    return Authority
