import pytest

from authenticity.media import Decoders, Limits
from tests.media.samples import split


@pytest.fixture(scope="session")
def decode():
    with Decoders() as decoders:
        yield lambda path: split(decoders.decode(path))


@pytest.fixture
def decode_within():
    def decode(path, **limits):
        with Decoders(Limits(**limits)) as decoders:
            return split(decoders.decode(path))

    return decode
