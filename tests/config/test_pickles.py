import pickle

import isotok
from isotok.config import load


def test_a_config_is_whole_after_pickling():
    config = load(
        corpus=[{"data": ["to be or not"], "weight": 2}], vocab_size=260, run={"workers": 1}
    )
    old = pickle.loads(pickle.dumps(config))
    assert (old, repr(old), old.to_data()) == (config, repr(config), config.to_data())
    assert hash(old.run) == hash(config.run)
    assert load(old).corpus[0].unit == "document"
    assert isotok.train(old) == isotok.train(config)


def test_configs_differ_in_their_values_and_not_in_how_those_were_written():
    plain = load(corpus="x", vocab_size=300)
    assert plain == load({"corpus": "x"}, ["vocab_size=300"])
    assert plain != load(plain, vocab_size=301)
    assert plain == load(plain, deduplicate=False, run={})
