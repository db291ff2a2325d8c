import csv
import random
import time

import pytest

from isotok.corpus import buffers
from tests.corpus.files import as_csv, by_language, read, refusal, save
from tests.helpers import corpora

RECORDS = [{"id": n, **record} for n, record in enumerate(corpora.records(20))]
CLEAN = as_csv(RECORDS)
BODY = CLEAN.partition(b"\n")[2]

RESAVED = {
    "semicolons": as_csv(RECORDS, delimiter=";"),
    "tabs": as_csv(RECORDS, delimiter="\t"),
    "bars": as_csv(RECORDS, delimiter="|"),
    "LF": as_csv(RECORDS, lineterminator="\n"),
    "all quoted": as_csv(RECORDS, quoting=csv.QUOTE_ALL),
    "blank lines": b"\r\n" + as_csv(RECORDS, lineterminator="\r\n\r\n"),
    "empty rows": CLEAN + b",,\r\n ,, \r\n",
    "a delimiter after each row": as_csv([record | {"": ""} for record in RECORDS]),
    "no last newline": CLEAN.removesuffix(b"\r\n"),
    "BOM": b"\xef\xbb\xbf" + CLEAN,
    "UTF-16 with tabs": as_csv(RECORDS, delimiter="\t").decode().encode("utf-16"),
    "Excel's sep line": b"sep=;\r\n" + as_csv(RECORDS, delimiter=";"),
    "a header in capitals": b"ID,TEXT,Lang\n" + BODY,
    "spaces in the header": b"id, text , lang\xc2\xa0\n" + BODY,
    "end of file mark": CLEAN + b"\x1a",
}


@pytest.mark.parametrize("name", ["a.csv", "A.TSV"])
@pytest.mark.parametrize("change", RESAVED)
def test_a_file_saved_again_gives_the_same_documents(tmp_path, change, name):
    found = read(save(tmp_path, name, RESAVED[change]), group_by="lang")
    assert (found.documents, found.faults) == (by_language(RECORDS), [])


def test_a_title_above_the_header_is_skipped_and_reported(tmp_path):
    path = save(tmp_path, "a.csv", b"Export of text, 2024\n,,\n\nBy hand,,\n" + CLEAN)
    found = read(path, group_by="lang")
    assert found.documents == by_language(RECORDS)
    assert found.faults == [(1, "skipped"), (4, "skipped")]


def test_a_space_after_each_delimiter(tmp_path):
    path = save(tmp_path, "a.csv", "id, text, lang\n" + '1, a b, en\n2, " c, d", de\n' * 200)
    assert read(path, group_by="lang").documents == {("en", "a b"): 200, ("de", " c, d"): 200}


@pytest.mark.parametrize("block", [16, 1 << 20])
def test_spaces_around_quotes_are_padding_and_all_others_are_text(tmp_path, monkeypatch, block):
    monkeypatch.setattr(buffers, "BATCH_BYTES", block)
    rows = '1, "a, "" ,\n, ""b"" ,\nc"  \n "2" ,  indented\n3,a 5" disk\n'
    texts = ['a, " ,\n, "b" ,\nc', "  indented", 'a 5" disk']
    assert read(save(tmp_path, "a.csv", "id,text\n" + rows * 20)).texts == sorted(texts * 20)


@pytest.mark.parametrize("times", [1, 200])
def test_one_column_needs_no_quotes(tmp_path, times):
    path = save(tmp_path, "a.csv", "text\n" + 'a, b\n"c; d"\n' * times)
    assert read(path).texts == ["a, b"] * times + ["c; d"] * times
    assert "line 3: a row whose cells" in refusal(save(tmp_path, "b.csv", "Text\n\nid,text\n1,a\n"))


def test_old_mac_line_ends(tmp_path):
    assert read(save(tmp_path, "a.csv", 'id,text\r1,a\r2,"b\rc"\r')).texts == ["a", "b\nc"]


def test_cells_are_text_whatever_they_look_like(tmp_path):
    texts = sorted(
        ["NA", "null", "007", "1e3", " a ", 'say "b"', "\\n", "=1+1", "\ufeffc", "#d"] * 30
    )
    assert read(save(tmp_path, "a.csv", as_csv([{"text": text} for text in texts]))).texts == texts


def test_rows_that_each_start_with_a_byte_order_mark_take_linear_time(tmp_path):
    path = save(tmp_path, "a.csv", "text,id\n" + "\ufeffsome words,1\n" * 20_000)
    start = time.process_time()
    assert read(path).texts == ["\ufeffsome words"] * 20_000
    assert time.process_time() - start < 20  # Matching all later rows at each row takes minutes.


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_random_tables_are_read_as_the_csv_module_wrote_them(tmp_path, monkeypatch, delimiter):
    dice = random.Random(delimiter)

    def cell(size):
        return "".join(dice.choices(['"', ",", ";", "\t", " ", "\n", "\r", "é", "word"], k=size))

    for size, block in [(1, 64), (3, 100), (20, 1500), (200, 3000), (5, 1 << 20)]:
        monkeypatch.setattr(buffers, "BATCH_BYTES", block)
        rows = [{"id": cell(size), "text": cell(size), "lang": cell(2)} for _ in range(150)]
        path = save(tmp_path, "a.csv", as_csv(rows, delimiter=delimiter))
        assert read(path, group_by="lang").documents == by_language(rows)


@pytest.mark.parametrize("block", [64, 1 << 20])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"1,a,b", "it has 3 and the header 2"),
        (b"1", "it has 1 and the header 2"),
        (b'1,"a" b', "`quoting: false`"),
        (b'1,"never closed', "`quoting: false`"),
        (b"1,a\xff", "0xFF"),
    ],
)
def test_a_bad_row_is_placed_and_takes_no_other_with_it(tmp_path, monkeypatch, row, cause, block):
    monkeypatch.setattr(buffers, "BATCH_BYTES", block)
    good = b'0,"x\ny"\n' * 200
    path = save(tmp_path, "a.csv", b"id,text\n" + good + row + b"\n" + good)
    assert (message := refusal(path)).startswith(f"{path}, line 402: ") and cause in message
    found = read(path, on_error="skip")
    assert (found.texts, found.faults) == (["x\ny"] * 400, [(402, "skipped")])


def test_quotes_as_plain_text_and_another_delimiter(tmp_path):
    path = save(tmp_path, "a.tsv", 'id~text\n1~"Hi," she said\n2~"\n')
    assert read(path, quoting=False, delimiter="~").texts == ['"', '"Hi," she said']


def test_a_header_that_does_not_fit(tmp_path):
    path = save(tmp_path, "a.csv", "Report\nid;body\n1;a\n")
    assert "no field 'text'. Its fields are: id, body." in refusal(path)
    assert "Set `group_by`" in refusal(path, field="body", group_by="lang")
    assert "more than one column" in refusal(save(tmp_path, "b.csv", "text,text\na,b\n"))


def test_a_cell_of_data_is_not_taken_for_the_header(tmp_path):
    path = save(tmp_path, "a.csv", "body,kind\nfirst,image\nsecond,text\nthird,video\n")
    assert "Its fields are: body, kind." in refusal(path)
    assert "If line 3 is the header" in refusal(path)


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize("on_error", ["fail", "skip"])
def test_tsv_rows_that_quotes_could_join_are_not_guessed_at(tmp_path, others, on_error):
    texts, plain = ['"It starts here', "a middle row", 'and it ends here"'], ["plain"] * others
    rows = "".join(f"{n}\t{text}\n" for n, text in enumerate([*plain, *texts, *plain]))
    path = save(tmp_path, "a.tsv", "id\ttext\n" + rows)
    message = refusal(path, on_error=on_error)
    assert message.startswith(f"{path}, line {others + 2}: ") and "`quoting: false`" in message
    assert read(path, quoting=False).texts == sorted(texts + 2 * plain)
    assert len(read(path, quoting=True).texts) == 1 + 2 * others


def test_tsv_cells_may_hold_lines_and_tabs(tmp_path):
    texts = ["if a:\n\tb", "one\ntwo", "a\tb\nc\td"] * 100
    path = save(tmp_path, "a.tsv", as_csv([{"id": 1, "text": t} for t in texts], delimiter="\t"))
    assert read(path).texts == sorted(texts)


@pytest.mark.parametrize(
    "content",
    [
        "word\nbook\nText\npage\n",
        "id,label,body\n1,,first\n2,text,second\n3,image,third\n",
        'id,body\n1,"first\n\ntext\nlast"\n',
    ],
)
def test_rows_are_not_skipped_as_titles(tmp_path, content):
    assert "has no field 'text'" in refusal(save(tmp_path, "a.csv", content))
