import json
import os
import subprocess
import sys
from pathlib import Path


def test_the_wheel_scans_every_kind_outside_the_checkout(records, demo, tmp_path):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site]
    subprocess.run([*install, Path(__file__).parents[1]], check=True, capture_output=True)
    script = "import authenticity.cli as c, sys; print(c.__file__, file=sys.stderr); c.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "scan", demo / "fake", "--format", "jsonl"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stderr.startswith(str(site))
    found = {r["kind"]: r for r in map(json.loads, done.stdout.splitlines())}
    assert found.keys() == {"image", "video", "audio", "text"}
    assert all(r["score"] == records[Path(r["path"]).name].score for r in found.values())
