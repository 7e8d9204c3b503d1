"""Writes the words that the reader's training renders. Needs wordfreq.

python examples/tables/reader_words.py words.txt
"""

import sys
from pathlib import Path

from wordfreq import top_n_list

LARGE = "fr de es pt it"
SMALL = "nl sv da nb fi is pl cs sk sl sh hu ro tr lt lv ca vi id"

words = []
for rank, word in enumerate(top_n_list("en", 60000)):
    if word.isalpha() and len(word) > 1:  # The common ones many times over.
        words += [word] * round((60000 / (rank + 100)) ** 0.5)
for languages, count in ((LARGE, 600), (SMALL, 300)):
    for language in languages.split():
        common = [word for word in top_n_list(language, 12000) if word.isalpha()]
        words += [word for word in common if not word.isascii()][: 2 * count] + common[:count]
Path(sys.argv[1]).write_text("\n".join(words), "utf-8")
