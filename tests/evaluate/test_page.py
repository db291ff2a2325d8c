"""The HTML page, in Chromium."""

import json
import shutil

import pytest

from tests import corpora
from tests.command_line import call
from tests.trained import train, trained

pytestmark = pytest.mark.browser

MARKUP = ["</script>", "<!--<script>", "<b>bold</b>", "$data", "\u2028\"'&amp;"]
GROUP = "</script><i>group"
RECORDS = [*corpora.records(60, seed=5), {"text": " ".join(MARKUP), "lang": GROUP}]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Install Chromium."
    # Chromium calls its makers on starting, unless no name resolves.
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The path of the page, and the same figures as JSON."""
    folder = tmp_path_factory.mktemp("page")
    train("gpt2", added_tokens=MARKUP).save(folder / "<u>ours")
    trained("bert").save(folder / "bert")
    data = ("--data", corpora.write_jsonl(folder / "docs.jsonl", RECORDS), "--group-by", "lang")
    paths = (folder / "<u>ours", folder / "bert")
    printed = call("eval", *paths, *data, "--json", "--html", folder / "report.html").out
    return folder / "report.html", json.loads(printed)["tokenizers"]


@pytest.fixture
def page(browser, report):
    page, faults, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report[0].as_uri())
    yield page
    page.close()
    assert faults == []
    assert len(requests) == 1


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_text_contents()


def test_the_summary_has_the_figures(page, report):
    assert column(page, "summary", 1) == [one["name"] for one in report[1]]
    wanted = [f"{one['total']['bytes_per_token']:.2f}" for one in report[1]]
    assert column(page, "summary", 4) == wanted


def test_the_charts_are_drawn_to_scale(page, report):
    page.select_option("#metric", "Fertility")
    widths = page.eval_on_selector_all(
        "#by-group .bar i", "bars => bars.map(bar => bar.getBoundingClientRect().width)"
    )
    groups = report[1][0]["groups"]
    values = [one["groups"][group]["fertility"] for group in groups for one in report[1]]
    scale = max(widths) / max(values)
    assert max(widths) > 100
    assert widths == pytest.approx([value * scale for value in values], abs=0.1)
    points = sum(len(one["vocabulary"]["compression_by_size"]) for one in report[1])
    assert page.locator("#by-size circle").count() == points
    assert "Latin" in page.inner_text("#by-script")


def test_markup_stays_text(page):
    page.select_option("#sample", GROUP)
    shown = [token.replace("\u2028", r"\u{2028}") for token in MARKUP]
    pieces = page.locator("#splits .split").first.locator(".piece").all_text_contents()
    assert [piece for piece in pieces if piece != "·"] == shown
    for token, text in zip(MARKUP, shown, strict=True):
        page.fill("#search", token)
        assert column(page, "tokens", 2) == [text]
    assert page.locator("b, u, :not(.bar) > i").count() == 0
    assert page.locator("script").count() == 2


def test_the_vocabulary_can_be_searched(page, report):
    assert page.inner_text("#matches") == "100 of 1,200"
    page.click("#more")
    assert len(column(page, "tokens", 1)) == 200
    page.select_option("#kind", "Unused")
    assert page.inner_text("#matches").endswith(f" of {report[1][0]['vocabulary']['unused']}")
    assert set(column(page, "tokens", 5)) == {"0"}
    page.select_option("#kind", "All tokens")
    page.select_option("#tokenizer", index=1)
    page.fill("#search", "1000")
    assert column(page, "tokens", 3)[0] == trained("bert").get_token(1000)


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
