"""How long jobs report their progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    """Passes on `items`, of which there are `total`, and may show how far they have got."""

    def __call__(self, items: Iterable[Item], total: int, label: str) -> Iterable[Item]: ...


def silently(items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    return items
