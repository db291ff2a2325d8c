"""A work file loads whole or not at all."""

from isotok.dataset import work_files


def test_a_file_that_is_missing_damaged_or_of_another_label_is_ignored(tmp_path):
    path, value = tmp_path / "file", {"pairs": [1, 23], "name": "é\n"}
    assert work_files.load(str(path), "merges 2") is None
    work_files.save(str(path), "merges 2", value)
    assert work_files.load(str(path), "merges 2") == value
    assert work_files.load(str(path), "merges 3") is None
    whole = path.read_bytes()
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + b"\xff" + whole[place + 1 :]):
            path.write_bytes(damaged)
            assert work_files.load(str(path), "merges 2") is None
