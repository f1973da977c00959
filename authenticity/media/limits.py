"""How much one file may ask of the machine."""

from dataclasses import dataclass, fields

from authenticity.records import UsageError


@dataclass(frozen=True)
class Limits:
    """A file past one of these is `refused`; one that stalls its decoder is `failed`."""

    picture_pixels: int = 256_000_000
    video_pixels: int = 8192 * 8192  # in one frame
    duration_s: float = 12 * 3600.0
    text_bytes: int = 32_000_000
    memory_bytes: int = 6_000_000_000  # of one worker, on Linux
    stall_s: float = 120.0  # without progress; the largest pictures decode in one long step

    def __post_init__(self) -> None:
        for limit in fields(self):
            if not getattr(self, limit.name) > 0:
                raise UsageError(f"the limit {limit.name} must be above zero")


DEFAULT_LIMITS = Limits()
