"""URLs' credentials are hidden in every message, and such URLs are refused as paths."""

import pytest

import isotok
from isotok.errors import redacted
from isotok.progress import recording_warnings, warn
from tests.helpers.command_line import call, spawn

# Nothing listens at this address, and no request is ever made.
HIDDEN = {
    "https://user:SECRET@127.0.0.1:9/a.txt": "https://***@127.0.0.1:9/a.txt",
    "https://user:SEC/RET@127.0.0.1:9/a.txt": "https://***@127.0.0.1:9/a.txt",
    "https://user:12/SECRET@127.0.0.1:9/a.txt": "https://***@127.0.0.1:9/a.txt",
    "https://user:S@EC?RET@127.0.0.1:9/a.txt": "https://***@127.0.0.1:9/a.txt",
    "https://SECRET@127.0.0.1:9/a.txt": "https://***@127.0.0.1:9/a.txt",
    "simplecache::https://user:SECRET@127.0.0.1:9/a": "simplecache::https://***@127.0.0.1:9/a",
    "https://127.0.0.1:9/a.txt?sig=SECRET": "https://127.0.0.1:9/a.txt?***",
    "memory://box/a.txt?sv=1&sig=SEC/RET": "memory://box/a.txt?***",
    "s3://key:SEC/RET@bucket/a.txt": "s3://***@bucket/a.txt",
}


@pytest.mark.parametrize("url", HIDDEN)
def test_credentials_are_hidden_and_refused(url):
    assert redacted(f"Cannot read {url}. Sorry.") == f"Cannot read {HIDDEN[url]}. Sorry."
    with pytest.raises(isotok.ConfigError, match="Keep credentials out") as raised:
        isotok.train(corpus=url, vocab_size=300)
    with pytest.warns(isotok.IsotokWarning) as shown, recording_warnings() as recorded:
        warn(f"{url} is slow.")
    usage = call("schema", url, expect=2).err
    for text in (repr(raised.value), str(shown[0].message), recorded[0], usage):
        assert "SEC" not in text and "RET" not in text


@pytest.mark.parametrize(
    "url",
    [
        "hf://datasets/org/name@main/a.txt",
        "abfs://container@account/a.txt",
        "s3://bucket/part-?.txt",
        "s3://bucket/12:00/me@home.txt",
        "http://127.0.0.1:9/me@home.txt",
    ],
)
def test_an_ordinary_url_stays(url):
    assert redacted(url) == url


def test_a_traceback_holds_no_credentials():
    url = "simplecache::https://user:SECRET@127.0.0.1:9/a"
    said = spawn("encode", url, "a", env={"ISOTOK_TRACEBACK": "1"}, expect=1).err
    assert "Traceback" in said and "SECRET" not in said
