from refreshd.refresh.arabic.word_cache import WordCache


def test_a_word_is_made_once():
    made = []
    cache = WordCache(lambda word: made.append(word) or word.upper())
    assert list(map(cache.__getitem__, ["a", "b", "a"])) == ["A", "B", "A"]
    assert made == ["a", "b"]


def test_neither_many_words_nor_long_ones_make_it_grow_without_end():
    cache = WordCache(len, most=10)
    words = [*map(str, range(1000)), "x" * 10_000]
    assert list(map(cache.__getitem__, words)) == list(map(len, words))
    assert len(cache) <= 10
    assert "999" in cache
    assert words[-1] not in cache
