from itertools import product

import pytest

from refreshd.refresh.search.dictionary import skeleton
from refreshd.refresh.search.grammar import Grammar


def consonants(word):
    return [letter for letter in skeleton(word) if letter not in "اوي"]


@pytest.mark.parametrize("patterns", ["perfect", "perfect_with_ending", "imperfect"])
def test_a_verb_keeps_its_consonants_so_a_stem_can_be_ruled_out_by_them(patterns):
    grammar = Grammar()
    stems = ["".join(each) for size in (2, 3, 4) for each in product("كتنأاويىؤئ", repeat=size)]
    proposed = [(stem, lemma) for stem in stems for lemma, _ in grammar.proposals(patterns, stem)]
    assert proposed
    assert all(consonants(stem) == consonants(lemma) for stem, lemma in proposed)
