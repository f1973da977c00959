import contextlib
import csv
import io
import random
from collections import Counter
from pathlib import Path

import pytest

from authenticity.datasets import Example, load_examples
from authenticity.records import UsageError

SAMPLE = Path(__file__).parents[2] / "../shared/corpus/sample"
CLEAN = """\
path,label,split,group,family,generator,audio_label
in/a.jpg,authentic,train,Acme,photo,,
in/b é.mp4,authentic,test,Acme,dub,piper,synthetic
"c,;d.mp4",synthetic,val,other,,,unknown
e.mp4,synthetic,,,,,authentic
"""


@pytest.fixture
def load(tmp_path):
    def load(content, split=None):
        manifest = tmp_path / "manifest.csv"
        manifest.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_examples(manifest, split)

    return load


def test_clean_manifest(load, tmp_path):
    assert load(CLEAN) == [
        Example(tmp_path / "in/a.jpg", False, False, None, "train", "Acme", "photo"),
        Example(tmp_path / "in/b é.mp4", True, False, True, "test", "Acme", "dub", "piper"),
        Example(tmp_path / "c,;d.mp4", True, True, None, "val", "other"),
        Example(tmp_path / "e.mp4", True, True, False),
    ]


def test_every_label_spelling(load):
    words = ["Authentic", "REAL", "bonafide", "Bona-fide", "0", "Synthetic", "FAKE", "spoof", "1"]
    examples = load("path,label\n" + "".join(f"/{word},{word}\n" for word in words))
    assert [example.synthetic for example in examples] == [False] * 5 + [True] * 4
    assert examples[0].path == Path("/Authentic")


@pytest.mark.parametrize(
    ("split", "stems"), [("train", ["a", "e"]), ("Test", ["b é"]), ("validation", ["c,;d"])]
)
def test_splits(load, split, stems):
    assert [example.path.stem for example in load(CLEAN, split)] == stems


@pytest.mark.parametrize("held", ["TEST", " Testing ", "eval", "Held-out", "Val", "valid", "dev"])
def test_train_never_holds_a_held_out_row(load, held):
    examples = load(f"path,label, Split\na,0,Training\nb,1,{held}\n", "train")
    assert [example.path.name for example in examples] == ["a"]


@pytest.mark.parametrize("split", ["train", "test", None])
def test_without_splits_every_row_is_given(load, split):
    assert len(load("path,label,split\na,0,\nb,1\n", split)) == 2


def test_repeats_and_respellings_count_once(load):
    examples = load("path,label,group\na,0,Acme\npath,label,group\nx/../a,real,acme\nb,1,ACME\n")
    assert [(example.path.name, example.group) for example in examples] == [
        ("a", "Acme"),
        ("b", "Acme"),
    ]


@pytest.mark.parametrize("seed", range(40))
def test_any_way_of_saving_gives_the_same_examples(load, seed):
    rng = random.Random(seed)
    header, *rows = csv.reader(io.StringIO(CLEAN))
    header = [rng.choice([str.upper, str.title])(name).replace("_", " ") for name in header]
    rows = [[row[0].replace("/", "\\"), row[1].upper(), row[2].title(), *row[3:]] for row in rows]
    order = rng.sample(range(len(header)), len(header))
    saved = io.StringIO()
    saved.write(rng.choice(["", "\ufeff"]) + rng.choice(["", 'The 5" set; path list\n\n']))
    writer = csv.writer(
        saved,
        delimiter=rng.choice(",;\t"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    )
    for row in [header, *rows]:
        writer.writerow([" " * rng.randrange(2) + row[i] + " " * rng.randrange(2) for i in order])
        writer.writerows([[""] * rng.randrange(9)] * rng.randrange(2))
    assert load(saved.getvalue()) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header names the columns 'path' and 'label'"),
        ("file,label\na,0\n", "line 1 is 'file,label'"),
        ("path,label\n,\n", "no rows"),
        ("path,label,Label\na,0,1\n", "line 1: there are two columns named 'label'"),
        ("Title\n\npath,label\n\na,maybe\n", "line 5: unknown label 'maybe'"),
        ("path,label\na,-1\n", "line 2: unknown label '-1'"),
        ("path,label\na\n", "line 2: unknown label ''"),
        ("path,label\n,1\n", "line 2: the path is empty"),
        ("path,label,audio_label\na,1,loud\n", "line 2: unknown audio_label 'loud'"),
        ("path,label,split\na,1,train\nb,1,tset\n", "line 3: unknown split 'tset'"),
        ("path,label,split\na,1,test\n", "no rows in split 'train'; it has test"),
        ("path,label\na,0\n./a,1\n", "line 3: './a' is also on line 2, with another label"),
        ("path,label,split\na,0,train\na,0,test\n", "line 3: .* line 2, with another split"),
        ("path,label\na,b,1\n", "line 2: more cells than columns"),
        ('path,label\n"a,0\nb,1\n', "line 2: check the quotes"),
        ("path,label\né,0\n".encode("cp1252"), "line 2: not UTF-8"),
    ],
)
def test_faults_name_the_cause_and_line(load, content, message):
    with pytest.raises(UsageError, match=message):
        load(content, "train")


def test_damage_raises_nothing_but_usage_errors(load):
    rng = random.Random(0)
    for _ in range(300):
        content = bytearray(CLEAN.encode())
        for _ in range(3):
            content[rng.randrange(len(content))] = rng.choice(b'\0\r\n",;\t \\\xffx')
        with contextlib.suppress(UsageError):
            assert all(
                example.split in ("train", None) for example in load(bytes(content), "train")
            )


def test_real_and_fake_folders(tmp_path):
    for name in ["Real/deep/a.jpg", "Real/.DS_Store", "FAKE/b.wav", "notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert load_examples(tmp_path, "test") == [
        Example(tmp_path / "Real/deep/a.jpg", False, False),
        Example(tmp_path / "FAKE/b.wav", True, True),
    ]


def test_a_folder_s_manifest_comes_first(load, tmp_path):
    (tmp_path / "real").mkdir()
    assert load(CLEAN, "test") == load_examples(tmp_path, "test")


def test_wrong_folders_and_splits(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        load_examples(tmp_path / "missing", None)
    with pytest.raises(UsageError, match="no real/ folder"):
        load_examples(tmp_path, None)
    (tmp_path / "real").mkdir()
    with pytest.raises(UsageError, match="real: the folder holds no files"):
        load_examples(tmp_path, None)
    with pytest.raises(UsageError, match="unknown split 'tset'"):
        load_examples(tmp_path, "tset")


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs ../shared")
def test_sample_corpus():
    examples = load_examples(SAMPLE, None)
    assert Counter(example.split for example in examples) == {"train": 131, "test": 138}
    assert all(example.path.is_file() for example in examples)
