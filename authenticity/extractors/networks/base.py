"""What the backbones share: strict loading and pooling."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn


class Network(nn.Module):
    example: Tensor  # an input to trace with
    any_length = False
    class_token = False

    def states(self, x: Tensor) -> Iterator[Tensor]:
        """The tokens (1, n, width) before the first layer and after each."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> dict[str, Tensor]:
        pooled = {}
        for layer, state in enumerate(self.states(x)):
            # A few tokens have huge norms, and would drown the others.
            tokens = nn.functional.normalize(state[0], dim=-1)
            if self.class_token:
                pooled[f"{layer}.class"], tokens = tokens[0], tokens[1:]
            pooled[f"{layer}.mean"] = mean = tokens.mean(0)
            pooled[f"{layer}.spread"] = (tokens - mean).square().mean(0).sqrt()
        return pooled


def pretrained(model_class: Any, folder: Path, **options: Any) -> Any:
    """Loads a transformers model, which by itself would fill missing weights with random ones."""
    model, report = model_class.from_pretrained(
        folder,
        dtype=torch.float32,
        attn_implementation="eager",
        output_loading_info=True,
        **options,
    )
    if report["missing_keys"]:
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    return model.eval()
