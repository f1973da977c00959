"""The cache of exported models. A model is built on first use, by a process of its own."""

import logging
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from authenticity.extractors.backbones import Pin
from authenticity.records import AuthenticityError


def cache_folder() -> Path:
    return Path(os.environ.get("AUTHENTICITY_CACHE") or user_cache_path("authenticity"))


def model_folder(pin: Pin) -> Path:
    """The pinned model's files. They appear by one rename, so a killed build leaves no model."""
    folder = cache_folder() / "models" / pin.key
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # One lock for all models: an export takes gigabytes.
        with FileLock(folder.with_name("export.lock")):
            if not folder.is_dir():
                for stale in folder.parent.glob("*.partial"):
                    shutil.rmtree(stale, ignore_errors=True)
                partial = folder.with_name(f"{folder.name}.{os.getpid()}.partial")
                partial.mkdir()
                logging.getLogger("authenticity").info(f"Preparing {pin.name}, which happens once")
                run_export("build", pin, partial)
                partial.rename(folder)
    except OSError as error:
        raise AuthenticityError(
            f"cannot write the model cache; set AUTHENTICITY_CACHE: {error}"
        ) from error
    return folder


def run_export(job: str, pin: Pin, argument: object) -> Any:
    """Runs a function of `export`, leaving torch and its memory out of this process."""
    home = Path(__file__).parents[2]
    search = os.pathsep.join(filter(None, [str(home), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-P", "-m", "authenticity.extractors.export", job],
        input=pickle.dumps((pin, argument)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": search},
    )
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        cause = lines[-1] if lines and done.returncode > 0 else "the export was killed"
        raise AuthenticityError(f"cannot load the model {pin.name}: {cause}")
    return pickle.loads(done.stdout)
