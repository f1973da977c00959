"""The commands and their options."""

import json
import logging
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import authenticity
from authenticity import AuthenticityError, Status, UsageError
from authenticity.cli import figures, records
from authenticity.cli.terminal import Notices, printable, progress_bar
from authenticity.records import DEFAULT_FPR

app = typer.Typer(
    help="Tell whether a picture, video, recording or transcript was made by a generator.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


class RecordFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


class FigureFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


Source = Annotated[Path, typer.Argument(help="A manifest CSV, or a folder with real/ and fake/.")]
Out = Annotated[Path, typer.Option(help="The folder to write the bundle to.", file_okay=False)]
Fpr = Annotated[float, typer.Option(help="The share of authentic files that may be accused.")]
BundleFolder = Annotated[
    Path | None,
    typer.Option(help="A bundle to use instead of the shipped one.", exists=True, file_okay=False),
]
Transcript = Annotated[bool, typer.Option(help="Transcribe speech, and judge its words too.")]
SOUND = (Status.SCORED, Status.INSUFFICIENT)


@app.command()
def scan(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files or folders.")],
    format: Annotated[RecordFormat, typer.Option(case_sensitive=False)] = RecordFormat.TABLE,
    fpr: Fpr = DEFAULT_FPR,
    bundle: BundleFolder = None,
    transcript: Transcript = True,
    trust_anchors: Annotated[
        Path | None,
        typer.Option(help="A PEM file of the C2PA signers to trust.", exists=True, dir_okay=False),
    ] = None,
) -> None:
    """Judge files. Exits with 1 if any was unsupported, refused or unreadable."""
    anchors = trust_anchors.read_text("utf-8-sig", "replace") if trust_anchors else None
    scanner = authenticity.Scanner(fpr, bundle=bundle, transcript=transcript, trust_anchors=anchors)
    write, statuses = records.WRITERS[format](), set()
    with scanner:
        for record in scanner.scan_many(paths):
            write(record)
            statuses.add(record.status)
    if not statuses:
        raise UsageError("there are no files in the folders given")
    raise typer.Exit(0 if statuses.issubset(SOUND) else 1)


@app.command()
def fit(
    source: Source,
    out: Out,
    most_per_source: Annotated[
        int | None, typer.Option(help="Use at most this many files per label and group.", min=1)
    ] = None,
) -> None:
    """Fit a bundle to labelled files. Test rows are never read; an interrupted run resumes."""
    bundle = authenticity.fit(source, out, most_per_source=most_per_source, progress=progress_bar)
    figures.show_bundle(bundle, out)


@app.command()
def calibrate(
    source: Source, out: Out, bundle: BundleFolder = None, fpr: Fpr = DEFAULT_FPR
) -> None:
    """Adapt a bundle's thresholds and ratios to your own files, which may all be authentic."""
    adapted = authenticity.calibrate(source, out, bundle=bundle, fpr=fpr, progress=progress_bar)
    figures.show_bundle(adapted, out)


@app.command()
def evaluate(
    source: Source,
    split: Annotated[str, typer.Option(help="train, val or test.")] = "test",
    format: Annotated[FigureFormat, typer.Option(case_sensitive=False)] = FigureFormat.TABLE,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the figures and records.", file_okay=False)
    ] = None,
    fpr: Fpr = DEFAULT_FPR,
    bundle: BundleFolder = None,
    transcript: Transcript = True,
) -> None:
    """Measure a bundle on labelled files, with intervals from resampling their sources."""
    scanner = authenticity.Scanner(fpr, bundle=bundle, transcript=transcript)
    kinds = authenticity.evaluate(
        source, split=split, scanner=scanner, out=out, progress=progress_bar
    )
    if format is FigureFormat.JSON:
        print(json.dumps(kinds, indent=1, allow_nan=False))
    else:
        figures.show_evaluation(kinds)
    statuses = {status for kind in kinds.values() for status in kind["unscored"]}
    raise typer.Exit(0 if statuses.issubset(SOUND) else 1)


def main() -> None:
    log = logging.getLogger("authenticity")
    log.addHandler(Notices())
    log.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    try:
        app(prog_name="authenticity")
    except (AuthenticityError, OSError) as error:
        print(f"authenticity: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
