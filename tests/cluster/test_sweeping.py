"""`isotok submit sweep` writes the candidates of a local sweep to a bucket."""

import pytest

from tests.helpers.command_line import call
from tests.helpers.trained import folder_of

pytestmark = pytest.mark.cluster


def test_a_job_gives_the_local_candidates_and_finds_them_again(cluster, project, s3, tmp_path):
    bases = [str(folder_of(preset, tmp_path)) for preset in ("gpt2", "o200k")]
    sweep = ["sweep", project.config, "--set=holdout=0.1", f"--vary=like={bases}"]
    sweep += ["--vary=vocab_size=[500, 600]"]
    local = ["--corpus", tmp_path / "data", "--set=run={executor: local}", "-o", tmp_path / "here"]
    call(*sweep, *local)
    submit = ["submit", *sweep, "-o", f"s3://{project.bucket}/sweep", "--address", cluster.url]
    log = call(*submit).err
    assert "tokens_by_class" in log
    written = s3.files(project.bucket, "sweep/")
    wanted = list((tmp_path / "here").glob("*/tokenizer.json"))
    assert len(wanted) == 4
    for path in wanted:
        assert written[f"{path.parent.name}/{path.name}"] == path.read_bytes()
    assert b"Tokenizer report" in written["report.html"]
    assert call(*submit).err.count("already finished") == 4
