"""ONNX Runtime, set up once for every model."""

import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

RUNTIME = f"onnxruntime {onnxruntime.__version__} int8 cpu"


def open_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    """A session that gives each call one thread: the cores are filled by calls side by side."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Patterns are kept for each input length, so they would grow with the number of files.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
