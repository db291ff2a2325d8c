"""The HTML page, in Chromium."""

import json
import shutil
from dataclasses import asdict

import pytest

from isotok.evaluate import evaluate
from tests.evaluate.test_command import is_rounded
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import train, trained

pytestmark = pytest.mark.browser

MARKUP = ["</script>", "<!--<script>", "<b>bold</b>", "$data", "\u2028\"'&amp;"]
GROUP = "</script><i>group"
RECORDS = [*corpora.records(90, seed=5), {"text": " ".join(MARKUP), "lang": GROUP}]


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
    data += ("--baseline", paths[0], "--width", "64", "--layers", "2", "--quote")
    printed = call("eval", *paths, *data, "--json", "--html", folder / "report.html").out
    return folder / "report.html", json.loads(printed)["tokenizers"]


@pytest.fixture
def page(browser, report):
    page, faults, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report[0].as_uri())
    page.wait_for_selector("#tokens table")
    yield page
    page.close()
    assert faults == []
    assert len(requests) == 1


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_text_contents()


def test_the_summary_has_the_figures(page, report):
    assert column(page, "summary", 1) == [one["name"] for one in report[1]]
    base, other = column(page, "summary", 4)
    assert base == "baseline"
    assert is_rounded(other.replace("\u2212", "-").split()[0], report[1][1]["total"]["change"])
    assert column(page, "summary", 5)[1].startswith(report[1][1]["worst_group"])


def test_the_page_says_what_differs_and_which_class_makes_the_change(page, report):
    headings = page.locator("#options th").all_text_contents()
    assert column(page, "options", headings.index("model") + 1) == ["bpe", "wordpiece"]
    page.select_option("#class-group", "de")
    wanted = report[1][1]["groups"]["de"]
    for number, name in enumerate(wanted["tokens_by_class"], 2):
        part, count = column(page, "by-class", number)[1].replace("\u2212", "-").split()
        assert is_rounded(part, wanted["change_by_class"][name])
        assert count == f"{wanted['tokens_by_class'][name]:,}"


def test_the_page_says_where_each_tokenizer_runs(page):
    headings = page.locator("#libraries th").all_text_contents()
    assert column(page, "libraries", headings.index("tiktoken") + 1) == ["yes", "no"]
    row = column(page, "refusals", 1).index("tiktoken")
    assert column(page, "refusals", 3)[row] == "It runs only byte-level BPE."
    assert "set preset: multilingual" in column(page, "refusals", 4)[row]


@pytest.mark.parametrize(
    ("parts", "margin", "said"),
    [
        ((0.002, -0.023, 0, 0), 0.003, "All from digits. The rest: +0.20%"),
        ((0.03, 0.005, 0.005, 0), 0.003, "Mostly letters. The rest: +1.00%"),
        ((-0.03, -0.05, -0.005, 0), 0.003, "Mostly digits and letters."),
        ((0.01, 0.01, 0.01, 0), 0.003, "Spread over several classes."),
        ((0.002, 0, 0, 0), 0.003, "No clear change."),
    ],
)
def test_a_cause_is_named_only_if_one_class_makes_a_clear_change(page, parts, margin, said):
    by_class = dict(zip(("letters", "digits", "punctuation", "whitespace"), parts, strict=True))
    metrics = {"change": [sum(parts), margin], "change_by_class": by_class}
    assert page.evaluate("m => html('p', {}, verdict(m)).textContent", metrics) == said


@pytest.mark.parametrize(
    ("pieces", "from_the_left"),
    [
        (
            [r"\xd7", r"\x90", "בג", " דה", " 1", "2", " וז", " ab", " cd"],
            [7, 8, 6, 4, 5, 3, 2, 1, 0],
        ),
        (["ab", " cd", " בג", " דה", " ef"], [0, 1, 3, 2, 4]),
    ],
)
def test_right_to_left_text_is_in_its_order(page, pieces, from_the_left):
    lefts = page.evaluate(
        """texts => {
          const split = document.querySelector("#splits .split");
          split.replaceChildren(...texts.map((text) => piece(0, text)));
          return [...split.children].map((one) => {
            const last = document.createRange();
            last.selectNodeContents(one.querySelector("bdi") ?? one.lastChild);
            if (!one.querySelector("bdi")) last.setStart(one.lastChild, one.lastChild.length - 1);
            return last.getBoundingClientRect().left;
          });
        }""",
        pieces,
    )
    assert sorted(range(len(pieces)), key=lefts.__getitem__) == from_the_left


def test_groups_are_shown_by_tokenizer(page, report):
    page.select_option("#metric", "Fertility")
    assert column(page, "by-group", 1) == ["All", *report[1][0]["groups"]]
    for number, one in enumerate(report[1], 5):
        wanted = [one["total"], *one["groups"].values()]
        for cell, metrics in zip(column(page, "by-group", number), wanted, strict=True):
            assert is_rounded(cell.split()[0], metrics["fertility"])
    assert "Latin" in page.inner_text("#by-script")


def test_the_chart_is_drawn_to_scale(page, report):
    heights = page.eval_on_selector_all(
        "#by-size .point", "dots => dots.map(d => d.cy.baseVal.value)"
    )
    points = [point for one in report[1] for point in one["vocabulary"]["compression_by_size"]]
    values = [point["bytes_per_token"] for point in points if point["size"] >= 1200 / 16]
    scale = (max(heights) - min(heights)) / (max(values) - min(values))
    assert heights == pytest.approx(
        [max(heights) - scale * (v - min(values)) for v in values], 1e-4
    )


def test_costs_are_those_of_the_json_and_follow_the_model(page, report):
    wanted = f"{report[1][1]['costs'][-1]['compute_change']:+.1%}".replace("-", "\u2212")
    assert column(page, "costs", 6) == ["0.0%", wanted]
    page.fill("#width", "10000")
    assert column(page, "costs", 4) == ["12 M"] * 2


def test_every_token_is_unpacked_as_it_was(page, report):
    folder = report[0].parent
    for number, one in enumerate(report[1]):
        entries = evaluate(one["name"], folder / "docs.jsonl").tokenizers[0].entries
        unpacked = page.evaluate(f"unpacked(tokenizers[{number}].listing)")
        assert unpacked == [asdict(entry) | {"flags": list(entry.flags)} for entry in entries]


def test_markup_stays_text(page):
    page.select_option("#sample", GROUP)
    shown = [token.replace("\u2028", r"\u{2028}") for token in MARKUP]
    pieces = page.locator("#splits .split").first.locator(".piece").all_text_contents()
    assert [piece for piece in pieces if piece != "·"] == shown
    for token, text in zip(MARKUP, shown, strict=True):
        page.fill("#search", token)
        assert column(page, "tokens", 2) == [text]
    assert page.locator("b, u, i").count() == 0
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
    page.wait_for_function("() => tokenizers[1].entries.then(() => true)")
    page.fill("#search", "1000")
    assert column(page, "tokens", 3)[0] == trained("bert").get_token(1000)


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
