"""Remakes the demo's pictures, speech and video: `python demo/make.py ROOT`.

ROOT is where Debian's pocketsphinx-testdata and python3-imageio are installed or unpacked. It also
needs ffmpeg, and `pip install diffusers piper-tts scikit-image`.
"""

import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import torch
from diffusers import AutoencoderKL
from huggingface_hub import hf_hub_download
from PIL import Image
from piper import PiperVoice
from skimage import data

FILES = Path(__file__).with_name("files")
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def redrawn(photo: np.ndarray) -> Image.Image:
    """The photo as Stable Diffusion's decoder, the last step of its every picture, draws it."""
    autoencoder = AutoencoderKL.from_pretrained("stabilityai/sd-vae-ft-mse")
    with torch.no_grad():
        drawn = autoencoder(torch.tensor(photo).permute(2, 0, 1)[None] / 127.5 - 1).sample[0]
    return Image.fromarray(
        ((drawn.clamp(-1, 1) + 1) * 127.5).round().byte().permute(1, 2, 0).numpy()
    )


def main(root: Path) -> None:
    Image.fromarray(data.chelsea()).save(FILES / "real/cat.jpg", quality=92)
    Image.fromarray(data.coffee()).save(FILES / "real/coffee.jpg", quality=92)
    redrawn(data.astronaut()[:384, 32:416]).save(FILES / "fake/redrawn-portrait.png")

    readings = sorted(root.glob("usr/share/pocketsphinx/test/data/librivox/*.wav"))
    inputs = [argument for path in readings for argument in ("-i", path)]
    ffmpeg(*inputs, "-filter_complex", f"concat={len(readings)}:0:1", FILES / "real/reading.flac")
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    with tempfile.NamedTemporaryFile(suffix=".wav") as spoken:
        with wave.open(spoken.name, "wb") as sound:
            voice.synthesize_wav(
                " ".join((FILES / "fake/essay.txt").read_text().split()[:52]), sound
            )
        ffmpeg("-i", spoken.name, "-ar", 16_000, FILES / "fake/voice.flac")

    clip = root / "usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4"
    ffmpeg("-i", clip, "-t", 8, "-an", "-c", "copy", FILES / "real/cockatoo.mp4")
    sources = ("-i", FILES / "real/cockatoo.mp4", "-i", FILES / "fake/voice.flac")
    ffmpeg(*sources, "-c:v", "copy", "-t", 8, FILES / "fake/dubbed-cockatoo.mp4")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
