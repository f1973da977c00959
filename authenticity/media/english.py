"""Tells English running prose from other languages and from code, tables and logs.

It needs neither capitals nor sentence ends, which speech recognition often leaves out.
"""

import csv
import re
from collections import Counter

# Frequent in English, and not frequent in another language in the Latin alphabet (as "a", "in",
# "is", "to", "of", "was", "we", "for" and "i" all are).
ONLY_ENGLISH = """
the and that it with this from or not but are you they she his their there them then than these
those what which who when where why how would could should can been being were has have about into
our your its my him some any all more most other such only just very because if out up one each
through after before between while both many much now well does did don't it's i'm that's you're
know think like get got going yeah people new said
"""
SHARED = "a an in is to of was we for i on at as by be he her had will so no do me us over also"
MARKERS = frozenset(ONLY_ENGLISH.split())
FUNCTION_WORDS = MARKERS | frozenset(SHARED.split())

PLAIN_WORD = re.compile(r"""["'(\[]*([^\W\d_]+(?:['./&-][^\W\d_]+)*)[.,;:!?"')\]]*""")
AMOUNT = re.compile(r"""["'(]*[$\xa3\u20ac]?\d{1,4}(?:[.,]\d+)*(?:%|-?[a-z-]+)?[.,;:!?"')]*""")
CODE = re.compile(r"[{}=<>|\\_]|\w[(\[]|\d:\d\d:\d|\w,[^\s\d]\S*,")

STATEMENT = re.compile(
    r"^\s*(?:(?:def|class|if|elif|else|for|while|try|except|with)\b.*[\w)\]]:$|@\w+(?:[.(]|$)"
    r"|import [\w.]+$|from [\w.]+ import |#include|#define|#!/|//|/\*|<\?"
    r"|(?:\w+ ){0,2}[\w.\[\]]{2,} [-+:]?= \S|(?:return )?[\w.]+\(.*[(),]$)|[{}]$|[)\]}];$"
)
LOG_ENTRY = re.compile(
    r"\W?(?:\d{4}[-/]\d\d[-/]\d\d[ T]|[A-Z][a-z]{2} +\d+ )\d\d:\d\d:\d\d"
    r"|.{0,40}\b(?:DEBUG|INFO|WARN|WARNING|ERROR|TRACE|FATAL)\b"
)
WHISPER_TSV = "start\tend\ttext"
SAMPLE, MIN_LINES = 100_000, 3  # characters, and lines

MIN_MARKERS, MIN_FUNCTION_WORDS = 0.055, 0.15
MIN_PLAIN, MAX_CODE = 0.75, 0.1


def is_structured(text: str) -> bool:
    """Whether the lines, as saved, are those of a program, a log or a table.

    Comments, messages and cells can be good English, so the words alone don't tell.
    """
    lines = [line for line in text[:SAMPLE].splitlines() if line.strip()]
    if len(lines) < MIN_LINES:
        return False
    prose = re.sub(r"(?s)```.*?```", "", "\n".join(lines)).splitlines()
    return (
        sum(bool(STATEMENT.search(line[:300])) for line in prose) > max(0.2 * len(prose), 2)
        or sum(bool(LOG_ENTRY.match(line)) for line in lines) > 0.5 * len(lines)
        or any(_is_table(lines, delimiter) for delimiter in ",;\t")
    )


def _is_table(lines: list[str], delimiter: str) -> bool:
    # A header of short names: prose has a space after its commas, and timestamps have digits.
    if not re.fullmatch(
        rf"[^\d\s][^{delimiter}]{{0,30}}({delimiter}(?![\d\s])[^{delimiter}]{{1,30}})+", lines[0]
    ):
        return False
    rows = list(csv.reader(lines, delimiter=delimiter))
    widths = Counter(map(len, rows))
    return widths[len(rows[0])] >= 0.9 * len(rows) and lines[0] != WHISPER_TSV


def is_english_prose(text: str) -> bool:
    tokens = text.lower().split()
    words = [match[1] for token in tokens if (match := PLAIN_WORD.fullmatch(token))]
    amounts = sum(bool(AMOUNT.fullmatch(token)) for token in tokens)
    letters = "".join(filter(str.isalpha, text))
    return (
        sum(word in MARKERS for word in words) >= MIN_MARKERS * len(tokens)
        and sum(word in FUNCTION_WORDS for word in words) >= MIN_FUNCTION_WORDS * len(tokens)
        and len(words) + amounts >= MIN_PLAIN * len(tokens)
        and sum(bool(CODE.search(token)) for token in tokens) <= MAX_CODE * len(tokens)
        and sum(map(str.isascii, letters)) >= 0.8 * len(letters)
    )
