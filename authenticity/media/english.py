"""Tells English running prose from other languages and from code, tables and logs.

It looks at neither capitals nor sentence ends, which speech recognition often leaves out.
"""

import re

# Frequent in English, and not frequent in another language in the Latin alphabet (as "a", "in",
# "is", "to", "of", "was", "we", "for" and "i" all are).
ONLY_ENGLISH = """
the and that it with this from or not but are you they she his their there them then than these
those what which who when where why how would could should can been being were has have about into
our your its my him some any all more most other such only just very because if out up one each
through after before between while both many much now well does did don't it's i'm that's you're
know think like get got going yeah people new said also
"""
SHARED = "a an in is to of was we for i on at as by be he her had will so no do me us over"
MARKERS = frozenset(ONLY_ENGLISH.split())
FUNCTION_WORDS = MARKERS | frozenset(SHARED.split())

PLAIN_WORD = re.compile(r"""["'(\[]*([^\W\d_]+(?:['./&-][^\W\d_]+)*)[.,;:!?"')\]]*""")
AMOUNT = re.compile(r"""["'(]*[$\xa3\u20ac]?\d{1,4}(?:[.,]\d+)*(?:%|-?[a-z-]+)?[.,;:!?"')]*""")
CODE = re.compile(r"[{}=<>|\\_]|\w[(\[]|\d:\d\d:\d|\w,[^\s\d]\S*,")

MIN_MARKERS, MIN_FUNCTION_WORDS = 0.055, 0.15
MIN_PLAIN, MAX_CODE = 0.75, 0.1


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
