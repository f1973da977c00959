import os
from pathlib import Path

from authenticity.datasets import walk


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(root, *names):
    return [path.relative_to(root).as_posix() for path in walk(root / name for name in names)]


def test_folders_are_sorted_and_files_are_kept_as_given(tmp_path):
    make(tmp_path, "d/c", "d/b/2", "d/b/1", "d/a", "d/.hidden", "d/.git/x", ".z")
    expected = [".z", "missing", "d/a", "d/b/1", "d/b/2", "d/c"]
    assert listed(tmp_path, ".z", "missing", "d") == expected


def test_is_lazy(tmp_path):
    make(tmp_path, "a", "b/1")
    files = walk([str(tmp_path)])
    assert next(files).name == "a"
    make(tmp_path, "b/2")
    assert [path.name for path in files] == ["1", "2"]


def test_links_are_followed_but_loops_are_not(tmp_path):
    make(tmp_path, "d/a", "elsewhere/b", "sibling")
    for name, target in {"here": ".", "up": "..", "self": "self", "out": "../elsewhere"}.items():
        (tmp_path / "d" / name).symlink_to(target)
    assert listed(tmp_path, "d") == ["d/a", "d/out/b", "d/self"]


def test_a_pipe_is_listed_without_being_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert listed(tmp_path, ".") == ["pipe"]


def test_an_unreadable_folder_is_yielded_as_itself(tmp_path, monkeypatch):
    make(tmp_path, "locked/a", "z")
    iterdir = Path.iterdir

    def refuse(path):  # file modes would not stop root
        if path.name == "locked":
            raise PermissionError
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", refuse)
    assert listed(tmp_path, ".") == ["locked", "z"]
