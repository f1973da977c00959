"""Strips what a format adds to the words: timestamps, speaker labels and markup."""

import html
import re
from collections import Counter

from authenticity.media.reading import Reading
from authenticity.media.traced import Replacement, Traced

# Every repeat that can start in many places is bounded, so that time stays linear in length.
CLOCK = r"\d{1,3}:\d{1,2}(?::\d{1,2})?(?:[.,]\d{1,7})?(?: ?[AP]M)?"
ARROW = rf"{CLOCK} *-{{1,2}}(?:>|&gt;)[ \t]*{CLOCK}"
STAMP = rf"[\[(](?:{ARROW}|{CLOCK}(?: ?[-\u2013] ?{CLOCK})?)[\])]"
WORD = r"[^\W\da-z_][\w.'\u2019-]{0,24}"
NAME = (
    rf"{WORD}(?:,? (?:{WORD}|\d{{1,3}}|van|von|de|der|da|la|bin)){{0,4}}(?: \([^()\n]{{1,40}}\))?"
)
SPEAKER = rf"(?:{NAME}|(?:speaker|spk)[ _]?\d{{1,3}})"
LABEL = rf"^(?:>> ?|- ?)?({SPEAKER} ?:|\[{SPEAKER}\]:?)(?: |$)"
HEADING = rf"^(?:(?:{SPEAKER}|\[[^\]\n]{{1,60}}\]):? (?:- )?|.{{1,80}}\t)(?:{CLOCK}|{STAMP}):?$"
TAGS = "a|b|i|u|s|c|v|p|em|strong|font|span|div|br|lang|ruby|rt|sub|sup|mark|code|img|hr|li|ul|ol"
SOUNDS = "music|applause|laugh|inaudible|crosstalk|silence|noise|cough|sigh|blank_audio|pause"

LAYOUT: tuple[tuple[str, Replacement], ...] = (
    (r"\r\n?|[\v\f\x85\u2028\u2029]", "\n"),
    # Teams and Otter set a name off from its time with a wide space, which is kept as a tab.
    (rf"[^\S\n]{{2,}}(?=({CLOCK} *$))?|[^\S\n ]", lambda match: "\t" if match[1] else " "),
    (r"^[ \t]| $", ""),
)
CUES = (
    r"\A\n*WEBVTT.*(?:\n[\w-]+[:=].*)*",
    # A cue's name stands between a blank line and its times; a number needs no blank line.
    rf"(?:(?:(?<=\n\n)|\A)(?:\d+\n\n|.{{1,200}}\n)|^\d+\n)?^{ARROW}(?: [\w-]+:\S+)* ?",
)
NAMED_CUES = (
    rf"^{ARROW}.*\n[^:<\n]{{1,60}}: ",  # Zoom
    rf"^{ARROW}\n{SPEAKER}(?<![.,])\n(?=.)",  # Teams' older export
)
VTT_BLOCKS = r"(?<=\n\n)(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*"
MARKDOWN = (
    r"\A---\n(?:[\w-]+:.*\n)(?:.+\n){0,50}?---$",
    r"^```.*\n(?:(?!```).*\n){0,500}```$",
    r"<!--[^<>]{0,2000}-->",
    r"^\[[^\]\n]{1,80}\]: (?:https?:|<|/|#).*|^\[\^\w+\]:",
    r"^(?:[-*_=|:] ?){3,}$",
    r"^(?:> ?)+",
    r"^#{1,6} | #{1,6}$",
    r"^(?:[-*+\u2022\u2013\u2014]|\d{1,2}[.)]) (?:\[[ x]\] )?",
    r"!\[[^\[\]\n]{0,300}\]\([^()\n]{0,500}\)",
    r"\[(?=[^\[\]]{1,300}\]\([^()\s]{1,500}(?: \"[^\"\n]{0,200}\")?\))",
    r"\]\([^()\s]{1,500}(?: \"[^\"\n]{0,200}\")?\)",
    r"(?<![\w*\\])[*_]{1,3}(?=[^\s*_])|(?<=[^\s*_\\])[*_]{1,3}(?![\w*])|\*\*|~~|`",
    r"\\(?=[*_#\[\]().!-])",
)
TAG = rf"(?i)</?(?:{TAGS})(?:[ .][^<>\n]{{0,200}})?/?>|<{CLOCK}>|\{{\\[^{{}}\n]{{1,80}}\}}"
CITATION = r"\[(?:\^\w{1,20}|\d{1,3}(?: ?[,\u2013-] ?\d{1,3}){0,9}|citation needed)\]"
SOUND = rf"(?i:[\[(] ?(?:{SOUNDS})(?:s|ter|ing| playing)?(?: {CLOCK})? ?[\])])|[\u266a\u266b]|>>"
TEAMS_TITLE = r"\A\n*(?:.+\n+){0,4}?(?:(?:\d+[hms] ?){1,3}|.+ started transcription)$"
TEAMS_EVENT = r"^.{1,80} (?:started|stopped) transcription$"
ZOOM_CHAT = rf"^{CLOCK} From .{{1,120}}?:"


def plain_words(text: Traced, reading: Reading) -> Traced:
    for pattern, new in LAYOUT:
        text = text.sub(pattern, new)
    steps = (
        ("subtitle timing", _without_cues),
        ("markup", _without_markup),
        ("timestamps", _without_timestamps),
        ("speaker labels", _without_labels),
        ("citation marks", lambda text: text.sub(CITATION)),
        ("captions of sounds", lambda text: text.sub(SOUND)),
    )
    for what, strip in steps:
        stripped = strip(text)
        if stripped.text != text.text:
            reading.converted(f"{what} stripped")
            stripped = stripped.sub(r"^ +| $")
        text = stripped
        reading.progress()
    return text


def _without_cues(text: Traced) -> Traced:
    if text.text.lstrip().startswith("WEBVTT"):
        text = text.sub(VTT_BLOCKS)
    if re.match(r"\n*start end text\n", text.text):  # Whisper's TSV
        return text.sub(r"^(?:start end text$|\d+ \d+\b)")
    cues = len(re.findall(rf"^{ARROW}", text.text, re.MULTILINE))
    # People name themselves as they like, so what marks a name is that nearly every cue has one.
    for turn in NAMED_CUES:
        if 0 < 0.8 * cues <= len(re.findall(turn, text.text, re.MULTILINE)):
            text = text.sub(turn, lambda match: match[0].partition("\n")[0] + "\n")
            break
    for pattern in CUES:
        text = text.sub(pattern)
    if re.search(rf"<{CLOCK}><c>", text.text):  # YouTube's captions show each line again
        text = text.sub(TAG).sub(r"^(.+)\n+(?=\1$)")
    return text


def _without_markup(text: Traced) -> Traced:
    text = text.sub(r"(?i)<br ?/?>|</(?:p|li|div)>", "\n").sub(TAG)
    for pattern in MARKDOWN:
        text = text.sub(pattern)
    return text.sub(r"&#?\w{1,8};", lambda match: html.unescape(match[0]))


def _without_timestamps(text: Traced) -> Traced:
    if _recurs(HEADING, text):
        text = text.sub(TEAMS_TITLE).sub(TEAMS_EVENT).sub(HEADING)
    text = text.sub(ZOOM_CHAT).sub(rf"^{CLOCK}(?:,{CLOCK})?$| ?{STAMP}")
    # A line of prose can start with a time of day, but seldom do several.
    if _recurs(leading := rf"^{CLOCK}(?: ?[-\u2013] ?{CLOCK})?(?::| [-|\u2013])? ", text):
        text = text.sub(leading)
    return text


def _recurs(pattern: str, text: Traced) -> bool:
    matches = re.finditer(pattern, text.text, re.MULTILINE)
    first = next(matches, None)
    if first is None:
        return False
    before = text.text[: first.start()].strip()
    return not before or before.endswith("started transcription") or any(matches)


def _without_labels(text: Traced) -> Traced:
    """A word and a colon can start a line of prose too, but a dialogue opens so or repeats it."""
    labels = Counter(re.findall(LABEL, text.text, re.MULTILINE))
    if re.match(LABEL, text.text.lstrip(), re.MULTILINE) or max(labels.values(), default=0) > 1:
        return text.sub(LABEL)
    return text
