"""Text as passages of running words, without the habits of typing that give a source away."""

import math
import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from authenticity.media.english import is_english_prose, is_structured
from authenticity.media.markup import plain_words
from authenticity.media.parts import Passage
from authenticity.media.reading import Reading, UnreadableError, counted, spread
from authenticity.media.traced import Replacement, Traced
from authenticity.records import Kind, Modality, Status

PASSAGE_WORDS = 160
MIN_WORDS = 30
MAX_PASSAGES = 256
REACH = 20  # words that a cut may move to meet the end of a sentence

INVISIBLE = (
    r"\x1b\[[\d;]{0,20}m|"  # a terminal's colour codes
    r"[\x00-\x08\x0e-\x1f\x7f\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    r"\ud800-\udfff\ufe00-\ufe0f\ufeff\U000e0000-\U000e007f]+"
)
FILLER = r"(?<![\w'-])(?:[Uu](?:m+|h+m*)|[Ee]rm+)(?![\w'-])"
HABITS: tuple[tuple[str, Replacement], ...] = (
    (r"[\u2018-\u201b\u2032\u02bc]", "'"),
    (r"[\u201c-\u201f\xab\xbb]", '"'),
    (r"\s{2,}|[^\S ]", " "),
    (r"(?<=\w)[\u2012\u2013](?=\w)|[\u2010\u2212]", "-"),  # ranges and compounds
    (r" ?(?:[\u2012-\u2015] ?)+| -{1,3} |(?<=\w)-{2,3}(?=[\w ])", ", "),
    (rf"(?=[UE]){FILLER}(?:,|\.{{1,3}})? (?:{FILLER},? ){{0,9}}(\w)", lambda m: m[1].upper()),
    (rf"(?:, )?{FILLER}(?:,|\.\.\.)?", ""),
    (r" {2,}", " "),
    (r" (?=[,;:!?)\]]|\.(?!\w))", ""),
    (r"(?<=[,;:!?]),+|,(?=[.;:!?])|(?<=\w\w\w\.),+", ""),  # left by a dash or a filler
    (r"\A[ ,.]+|[ ,]{1,9}\Z", ""),
)
SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|vs))(?<!\bMrs)[.!?][\"')\]]{0,3} ")


def normalised(text: str, reading: Reading) -> Traced:
    """The words alone, on one line."""
    words = Traced.of(text).sub(INVISIBLE)
    if not unicodedata.is_normalized("NFKC", words.text):
        # With the letter before, which a combining accent joins.
        words = words.sub(
            r"[!-~]?[^\x00-\x7f]{1,256}", lambda run: unicodedata.normalize("NFKC", run[0])
        )
    words = plain_words(words, reading)
    for pattern, new in HABITS:
        words = words.sub(pattern, new)
        reading.progress()
    reading.converted("Unicode, quotes, dashes and spacing normalised; fillers dropped")
    return words


def passages(text: str, reading: Reading) -> Iterator[Passage]:
    reading.kind = Kind.TEXT
    words = normalised(text, reading)
    # Where each word starts, and where one more would.
    spaces = np.flatnonzero(np.frombuffer(words.text.encode("utf-32-le"), np.uint32) == ord(" "))
    starts = np.concatenate([[0], spaces + 1, [len(words.text) + 1]])
    total = len(starts) - 1 if words.text else 0
    reading.describe(words=total)
    # Scripts without spaces have few "words", but their length is not what is wrong.
    if total < MIN_WORDS and (words.text.isascii() or len(words.text) < 6 * total + 60):
        reason = f"{counted(total, 'word')} is too short to judge: {MIN_WORDS} are needed"
        raise UnreadableError(Status.INSUFFICIENT, reason)

    count = math.ceil(total / PASSAGE_WORDS)
    chosen = []
    for i in spread(count, MAX_PASSAGES):
        start, end = (_cut(words.text, starts, j * total // count) for j in (i, i + 1))
        first, last = int(words.offsets[start]), int(words.offsets[end - 2])
        chosen.append(Passage(first, last + 1, words.text[start : end - 1]))
    prose = [passage for passage in chosen if is_english_prose(passage.text)]
    if 2 * len(prose) < len(chosen) or total < MIN_WORDS or is_structured(text):
        reason = "not English running prose: other languages, code, tables and logs are not judged"
        raise UnreadableError(Status.INSUFFICIENT, reason)
    yield from prose

    covered = f"{counted(len(prose), 'passage')} across {total:,} words"
    if len(chosen) < count:
        covered += f"; {len(chosen)} of {count:,} were taken, spread evenly"
    if len(prose) < len(chosen):
        covered += f"; {len(chosen) - len(prose)} skipped as not English prose"
    reading.covered[Modality.TRANSCRIPT] = covered


def _cut(text: str, starts: np.ndarray, word: int) -> int:
    """The start of the sentence nearest to a word, or of the word itself if none is near."""
    at = int(starts[word])
    if word in (0, len(starts) - 1):
        return at
    ends = SENTENCE_END.finditer(text, starts[word - REACH - 1], starts[word + REACH])
    return min((end.end() for end in ends), key=lambda end: abs(end - at), default=at)
