"""Reads the names of controls, as the Go package recovery does."""

import re
import unicodedata

# Chinese, Japanese and Korean, in which spaces do not mark where a word ends.
_SYLLABIC = re.compile(
    r"([\u2e80-\u2fdf\u3005\u3007\u3041-\u30ff\u3131-\u318e\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff"
    r"\uff66-\uff9d\U00020000-\U000323af])"
)


def _words(text: str) -> str:
    """Return a text's words in lower case, each between spaces. A Chinese, Japanese or Korean character is one."""
    return "".join(f" {word} " for word in re.findall(r"[^\W_]+", _SYLLABIC.sub(r" \1 ", text.lower())))


def legible(name: str) -> bool:
    """Whether a name has letters, and all are of a script that the vocabularies cover."""
    letters = [letter for letter in name if letter.isalpha()]
    return bool(letters) and all(
        _SYLLABIC.match(letter) or re.search("LATIN|CYRILLIC|ORDINAL", unicodedata.name(letter, ""))
        for letter in letters
    )


class Vocabulary:
    """A list of phrases. It is made from lists in which commas separate them."""

    def __init__(self, *lists: str) -> None:
        self.phrases = [_words(phrase) for phrase in ",".join(lists).split(",")]

    def within(self, text: str) -> bool:
        """Whether a text holds some phrase as whole words."""
        have = _words(text)
        return any(phrase in have for phrase in self.phrases)

    def starts(self, text: str) -> bool:
        return _words(text).startswith(tuple(self.phrases))

    def index(self, text: str) -> int | None:
        """Return the phrase that is the whole of a text."""
        have = _words(text)
        return self.phrases.index(have) if have in self.phrases else None
