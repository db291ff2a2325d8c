from contextlib import closing

import pyarrow as pa

from isotok.engine.blocks import HeldParcel, from_ipc, to_ipc
from isotok.engine.spill import Shelf
from isotok.words import WordTable

COUNTS = {(0, ""): {b"a": 2**64 - 1, b"\xff\x00": 1}, (3, 'fr"\n\u00e9'): {b"": 7}, (4, "none"): {}}
BUNDLE = {key: WordTable.of(counts) for key, counts in COUNTS.items()}


def as_dicts(bundle):
    return {key: table.to_dict() for key, table in bundle.items()}


def test_a_bundle_is_a_stream_that_arrow_reads():
    batches = pa.ipc.open_stream(bytes(to_ipc(BUNDLE)))
    read = [dict(zip(*batch.to_pydict().values(), strict=True)) for batch in batches]
    assert read == list(COUNTS.values())


def test_a_bundle_comes_back_as_it_was():
    assert as_dicts(from_ipc(to_ipc(BUNDLE))) == COUNTS
    assert from_ipc(to_ipc({})) == {}


def test_a_full_shelf_spills_to_a_file_with_no_name(tmp_path):
    with closing(Shelf(100, str(tmp_path))) as shelf:
        parcels = [shelf.put(BUNDLE) for _ in range(3)]
        assert [isinstance(parcel, HeldParcel) for parcel in parcels] == [True, False, False]
        assert [as_dicts(parcel.load()) for parcel in parcels] == [COUNTS] * 3
        assert list(tmp_path.iterdir()) == []
