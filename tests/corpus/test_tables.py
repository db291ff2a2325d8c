"""Parquet, Arrow, and data in memory."""

import itertools
import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import isotok
from isotok import corpus
from isotok.config.sources import Source
from isotok.progress import Progress
from tests.corpus.files import as_arrow, as_parquet, by_language, read, refusal, save
from tests.helpers import corpora

RECORDS = corpora.records(50)
TEXTS = sorted(record["text"] for record in RECORDS)


@pytest.fixture(params=["parquet", "arrow", "memory"])
def source(request, tmp_path):
    """Makes the options that read a table in one of its forms."""

    def of(table):
        if request.param == "memory":
            return {"data": table}
        write = as_parquet if request.param == "parquet" else as_arrow
        return {"path": save(tmp_path, "table", write(table)), "shard_size": 100}

    return of


@pytest.mark.parametrize(
    "kind",
    [
        pa.large_string(),
        pa.binary(),
        pa.string_view(),
        pa.dictionary(pa.int8(), pa.string()),
        pa.list_(pa.string()),
        pa.large_list(pa.large_string()),
        pa.list_(pa.string(), 1),
    ],
    ids=str,
)
def test_every_type_of_text(source, kind):
    values = [[text] for text in TEXTS] if "list" in str(kind) else TEXTS
    assert read(**source(pa.table({"text": pa.array(values, kind)}))).texts == TEXTS


def test_nested_fields_with_gaps(source):
    rows = [
        {"chat": [{"role": "user", "content": "a"}, {"content": "b"}], "meta": {"n": 1}},
        {"chat": None, "meta": {"n": 1}},
        {"chat": [], "meta": {"n": 2}},
        {"chat": [None, {"content": None}, {"content": "c"}], "meta": None},
    ]
    found = read(**source(pa.Table.from_pylist(rows)), field="chat.content", group_by="meta.n")
    assert set(found.documents) == {("1", "a"), ("1", "b"), ("", "c")}
    assert found.faults == [(2, "skipped"), (4, "skipped"), (4, "skipped")]


LAYOUTS = {
    "string": lambda texts: texts,
    "view": lambda texts: texts.view(pa.binary()).cast(pa.binary_view()).view(pa.string_view()),
    "dictionary": lambda texts: texts.dictionary_encode(),
    "list": lambda texts: pa.ListArray.from_arrays(range(len(texts) + 1), texts),
    "fixed list": lambda texts: pa.FixedSizeListArray.from_arrays(texts, 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_bad_bytes_are_placed_by_row(source, layout):
    column = pa.array([b"good"] * 40 + [b"a\xc3", b"\xa9b", None]).view(pa.string())
    options = source(pa.table({"text": LAYOUTS[layout](column)}))
    assert ", row 41: the text is not valid UTF-8" in refusal(**options)
    assert read(**options, on_error="skip").texts == ["good"] * 40
    found = read(**options, on_error="replace")
    assert found.texts == ["a\ufffd", *["good"] * 40, "\ufffdb"]
    assert found.faults == [(41, "replaced"), (42, "replaced"), (43, "skipped")]


def test_a_column_that_does_not_fit(source):
    options = source(pa.table({"score": [0.5], "doc": [{"body": "a", "tags": ["b"]}]}))
    assert "Its fields are: score, doc.body, doc.tags." in refusal(**options)
    assert "'score' holds double, not text" in refusal(**options, field="score")
    for name in ("score", "doc.tags"):
        assert "Change `group_by`" in refusal(**options, field="doc.body", group_by=name)


def test_a_table_with_no_rows_or_only_nulls(source):
    assert read(**source(pa.table({"text": pa.array([], pa.string())}))).texts == []
    assert read(**source(pa.table({"text": pa.nulls(2)}))).faults == [
        (1, "skipped"),
        (2, "skipped"),
    ]


@pytest.mark.parametrize(
    "make",
    [
        lambda: iter(TEXTS),
        lambda: {text.encode() for text in TEXTS},
        lambda: [TEXTS[:7], tuple(TEXTS[7:])],
        lambda: RECORDS,
        lambda: pa.array(["x", *TEXTS])[1:],
        lambda: pa.chunked_array([TEXTS[:7], TEXTS[7:]]),
        lambda: pa.RecordBatch.from_pylist(RECORDS),
        lambda: pa.Table.from_pylist(RECORDS).to_reader(7),
    ],
)
def test_data_in_memory(make):
    assert read(data=make(), shard_size=2000).texts == TEXTS


def test_an_iterable_is_drawn_only_as_shards_are_taken():
    numbers = itertools.count()
    shards = corpus.plan([Source(data=(f"{n:10}" for n in numbers))]).shards(1000)
    assert [next(shards).size for _ in range(3)] == [1000] * 3
    assert next(numbers) == 300


def test_faults_in_memory():
    assert "row 2: 'text' is not text (it is 5)" in refusal(data=["a", 5])
    assert "row 1: the text holds the lone surrogate" in refusal(data=["\ud800"])
    assert read(data=["a", None, 5], on_error="skip").faults == [(2, "skipped"), (3, "skipped")]
    assert "Pass an iterable of strings" in refusal(data="one string")
    assert "the keys 'train', 'test'" in refusal(data={"train": [], "test": []})


def test_hugging_face_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    dataset = datasets.Dataset.from_list(RECORDS)
    assert read(data=dataset, group_by="lang").documents == by_language(RECORDS)
    chosen = dataset.select([3, 1, 3])
    assert read(data=chosen).texts == sorted(RECORDS[n]["text"] for n in (3, 1, 3))
    assert read(data=dataset["text"]).texts == TEXTS
    assert read(data=dataset.to_iterable_dataset()).texts == TEXTS
    assert read(data=dataset.to_pandas()).texts == TEXTS
    assert read(data=dataset.to_pandas()["text"]).texts == TEXTS

    datasets.DatasetDict(train=dataset).save_to_disk(tmp_path / "saved", num_shards={"train": 2})
    assert read(tmp_path / "saved").texts == TEXTS
    files = []
    for given in (dataset, tmp_path / "saved"):
        isotok.train(corpus=given, vocab_size=300, output=tmp_path / "out")
        files.append(json.loads((tmp_path / "out/manifest.json").read_text()))
    assert files[0] == files[1]


def test_unnamed_data_gets_a_name_for_each_source():
    planned = corpus.plan([Source(data=["a"]), Source(data=["b"])], progress=Progress())
    assert [source.label for source in planned.sources] == ["data 1", "data 2"]


@pytest.mark.parametrize("gap", [float("nan"), None, pd.NA], ids=str)
def test_a_gap_among_texts_is_skipped(gap):
    texts = ["hello world"] * 200
    with pytest.warns(isotok.IsotokWarning, match="Skipped 1: text that is null"):
        with_gap = isotok.train(corpus=[*texts, gap], vocab_size=260)
    assert with_gap.vocab == isotok.train(corpus=texts, vocab_size=260).vocab


def test_a_list_of_words_of_which_one_names_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, "docs/a.txt", "other text")
    words = ["docs", *(f"word{number}" for number in range(200))]
    forms = [iter(words), words, words[::-1]]
    first, *others = (isotok.train(corpus=form, vocab_size=262).vocab for form in forms)
    assert others == [first, first]


@pytest.mark.parametrize(
    "form", ["frame", "lazy", "write_ipc", "write_ipc_stream", "write_parquet"]
)
def test_polars_with_null_rows_around_nested_text(tmp_path, form):
    long = "longer than fits in a view"
    frame = pl.DataFrame(
        {
            "chat": [None, [{"content": "a"}, None, {"content": None}], None, [{"content": long}]],
            "meta": [None, {"title": long}, None, {"title": "b"}],
            "tags": [None, ["c", None], None, [long]],
            "lang": pl.Series([None, "en", "de", None], dtype=pl.Categorical),
        }
    )
    options = {"data": frame.lazy() if form == "lazy" else frame}
    if form.startswith("write"):
        options = {"path": tmp_path / "table"}
        getattr(frame, form)(options["path"])
    found = read(**options, field="chat.content", group_by="lang")
    assert found.documents == {("en", "a"): 1, ("", long): 1}
    assert [row for row, _ in found.faults] == [1, 2, 2, 3]
    assert read(**options, field="meta.title").texts == ["b", long]
    assert read(**options, field="tags").texts == ["c", long]
    assert read(**options, field="lang").texts == ["de", "en"]
