"""Lists the files under the paths that a user gives."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path


def walk(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Path]:
    """Yield files as given and the files under folders, lazily and in sorted order.

    Hidden entries inside a folder are skipped. Whatever cannot be listed, such as an unreadable
    folder or a broken link, is yielded as itself, so that the caller reports it.
    """
    for given in paths:
        pending = [Path(given)]
        # A link to a folder above the given one is a loop too, and would pull in its siblings.
        visited = set(_real(pending[0]).parents)
        while pending:
            path = pending.pop()
            try:
                entries = [entry for entry in path.iterdir() if not entry.name.startswith(".")]
            except OSError:
                yield path
                continue
            if (folder := _real(path)) not in visited:
                visited.add(folder)
                pending += sorted(entries, key=lambda entry: entry.name, reverse=True)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a link loop
