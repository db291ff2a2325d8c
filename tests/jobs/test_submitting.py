"""What `submit` checks and packs before it needs a cluster. tests/cluster/ has the rest."""

import io
import json
import os
import threading
import zipfile
from contextlib import nullcontext
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

import isotok
from isotok.config import load
from isotok.jobs import driver, job_entry, markers, results, upload
from isotok.jobs.jobs_api import JobServer, JobStatus
from isotok.progress import Progress
from tests.cluster.nodes import NOWHERE
from tests.helpers import corpora
from tests.helpers.command_line import call

JOBS = Path(__file__).parents[2] / "jobs"


@pytest.fixture
def config(tmp_path):
    (tmp_path / "config.yaml").write_text("{corpus: data, vocab_size: 500, output: out}")
    return tmp_path / "config.yaml"


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        (["--address", NOWHERE], 1, "No Ray Jobs server answers"),
        ([], 2, "Give the address"),
        (["--address", "ray://127.0.0.1:9"], 2, "not the URL of a Ray dashboard"),
        (["--address", "http://[127.0.0.1"], 2, "not the URL of a Ray dashboard"),
        (["--address", "http://me:hunter2@127.0.0.1:9"], 2, "Keep credentials out"),
        (["--address", NOWHERE, "-o", "s3://me:hunter2@bucket/out"], 2, "Keep credentials out"),
        (["--address", NOWHERE, "--set=corpus=s3://me:hunter2@b/x"], 2, "Keep credentials out"),
        (["--address", NOWHERE, "--set=chat_template=none.jinja"], 2, "none.jinja"),
        (["--address", NOWHERE, "--set=output=null"], 2, "Say where to write"),
    ],
)
def test_refusals(config, options, code, cause):
    said = call("submit", config, *options, expect=code).err
    assert cause in said
    assert "hunter2" not in said


def test_another_kind_of_server_is_not_taken_for_ray(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        outcome = call("submit", config, f"--address=127.0.0.1:{server.server_port}", expect=1)
        server.shutdown()
    assert "No Ray Jobs server answers" in outcome.err


@pytest.mark.parametrize("wants_token", [True, False])
@pytest.mark.parametrize(
    ("code", "body", "expected"), [(200, b"PK", b"PK"), (200, b"", None), (500, b"No file", None)]
)
def test_downloading_a_jobs_file(wants_token, code, body, expected, monkeypatch):
    wanted = f"Bearer {os.environ['RAY_AUTH_TOKEN']}" if wants_token else None

    class Dashboard(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_response(code if self.headers["Authorization"] == wanted else 401)
            self.end_headers()
            self.wfile.write(body)

    jobs = SimpleNamespace(get_job_info=lambda id: SimpleNamespace(driver_node_id="node"))
    monkeypatch.setattr("isotok.engine.ray.private_api.jobs_client", lambda *arguments: jobs)
    with HTTPServer(("127.0.0.1", 0), Dashboard) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        content = JobServer(f"127.0.0.1:{server.server_port}").download("name", ".zip")
        server.shutdown()
    assert content == expected


@pytest.mark.parametrize(
    ("address", "code", "cause"), [("127.0.0.1:9", 1, "No Ray cluster"), ("head", 2, "HOST:PORT")]
)
def test_attaching_to_no_cluster_fails_at_once(config, tmp_path, address, code, cause):
    corpora.write_jsonl(tmp_path / "data/a.jsonl", ["text"])
    assert cause in call("train", config, f"--set=run.address={address}", expect=code).err


def test_text_in_memory_cannot_be_submitted():
    with pytest.raises(isotok.ConfigError, match="Save it as files"):
        isotok.submit(corpus=iter(["text"]), vocab_size=500, address=NOWHERE)


@pytest.mark.parametrize("method", ["like", "extend", "parity"])
def test_a_packed_config_needs_none_of_the_senders_small_files(method, tmp_path, monkeypatch):
    data = corpora.write_jsonl(tmp_path / "data.jsonl", corpora.records(60, languages=["en", "ru"]))
    mine = tmp_path / "mine"
    text = corpora.write_jsonl(mine / "text.jsonl", corpora.records(20, 1, ["en", "ru"]))
    (mine / "chat.jinja").write_text("{{ messages }}\r\n😀")
    base = isotok.train(corpus=data, vocab_size=300, preset="llama3", output=mine / "base")
    keys = {
        "like": {"like": base, "vocab_size": 400, "chat_template": mine / "chat.jinja"},
        "extend": {"extend": {"base": mine / "base", "add": 50}},
        "parity": {"parity": {"text": {"path": text, "group_by": "lang"}}, "vocab_size": 400},
    }[method]
    config = load(keys, corpus=[{"path": data, "group_by": "lang", "weight": {"ru": 0.3}}])
    isotok.train(config, output=tmp_path / "here")

    (job := tmp_path / "job").mkdir()
    upload.pack(config, "name", job)
    mine.rename(tmp_path / "gone")
    monkeypatch.chdir(job)
    isotok.train(json.loads((job / "job.json").read_text())["config"], output=tmp_path / "there")
    here, there = ((tmp_path / name / "manifest.json").read_text() for name in ("here", "there"))
    assert here == there


@pytest.fixture
def failed_job(tmp_path, monkeypatch):
    """A job that ended with exit code 2, and whose files are in the temporary folder."""

    def path(id, suffix):
        return tmp_path / f"{id}{suffix}"

    server = SimpleNamespace(
        address=NOWHERE,
        status=lambda id: JobStatus(id, "failed", "", None, None, 2, "It exited."),
        logs=lambda id: "error: A line of the corpus that was quoted in the log.",
        download=lambda *name: path(*name).read_bytes() if path(*name).exists() else None,
    )
    monkeypatch.setattr("isotok.jobs.job.JobServer", lambda address: server)
    monkeypatch.setattr(driver, "attached_ray", lambda *arguments: nullcontext())
    monkeypatch.setattr(job_entry, "download_path", path)
    return isotok.Job("name")


def test_a_jobs_error_comes_from_its_file_and_not_from_its_log(failed_job):
    message = "Line 1 é\nerror: line 2"
    job_entry.save_error("name", message)
    with pytest.raises(isotok.InputError) as raised:
        failed_job.wait()
    assert str(raised.value) == f"Job name failed. {message}"


def test_a_jobs_progress_and_warnings_come_from_its_log(failed_job, caplog):
    counting = "[1/4] Counting: 60.0 GB of 1.0 TB, 100.0 MB/s, about 2 h 36 min left"
    assert failed_job.progress() is None
    failed_job._server.logs = lambda id: f"Sorting: 0.1 s\n{counting}\nwarning: Late: 5 s\n"
    assert failed_job.progress() == counting
    with (
        caplog.at_level("INFO", "isotok"),
        pytest.warns(isotok.IsotokWarning, match="^Late: 5 s$"),
        pytest.raises(isotok.InputError),
    ):
        failed_job.wait()
    assert caplog.messages == ["Sorting: 0.1 s", counting]


@pytest.mark.parametrize("content", [None, b"", b'{"version": 1, "mess', b"[]", b"\xff"])
def test_with_no_readable_error_file_the_log_is_named(failed_job, content, tmp_path):
    if content is not None:
        (tmp_path / "name.error.json").write_bytes(content)
    with pytest.raises(isotok.InputError, match=r"It exited\. See `isotok jobs logs name`"):
        failed_job.wait()


def test_files_of_a_later_format_are_refused():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("manifest.json", "{}")
        archive.comment = b"2"
    with pytest.raises(isotok.IsotokError, match="in format '2'"):
        results.unzip(data.getvalue())
    with pytest.raises(isotok.IsotokError, match="in format 2"):
        results.error_message(b'{"version": 2}')


def test_a_job_whose_export_is_refused_late_can_be_fetched(failed_job, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise isotok.ConfigError("No export.")

    monkeypatch.setattr("isotok.formats.exports.require_rendered", refuse)
    with pytest.raises(isotok.InputError, match="name failed"):
        failed_job.fetch()

    data = corpora.write_jsonl(tmp_path / "data.jsonl", corpora.documents(20))
    upload.pack(load(corpus=data, vocab_size=300, run={"executor": "local"}), "name", tmp_path)
    with pytest.raises(isotok.ConfigError, match="No export"):
        driver.run_job(tmp_path, Progress())
    with pytest.raises(isotok.InputError, match="No export"):
        failed_job.wait()
    with pytest.warns(UserWarning, match="failed after writing"):
        assert len(failed_job.fetch(tmp_path / "out").vocab) == 300
    assert (tmp_path / "out/tokenizer.json").exists()


def test_a_result_that_is_cut_or_leads_out_of_its_folder_is_refused():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("../manifest.json", "{}")
        archive.comment = b"1"
    for damaged in (data.getvalue(), data.getvalue()[:-9]):
        with pytest.raises(isotok.IsotokError, match="damaged"):
            results.unzip(damaged)


def test_the_job_files_agree_with_the_project():
    assert load(JOBS / "config.yaml").run.work_dir
    cluster = YAML(typ="safe").load(JOBS / "kuberay.yaml")["spec"]["rayClusterSpec"]
    assert f"\nray=={cluster['rayVersion']}\n" in (JOBS.parent / "constraints.txt").read_text()
    for line in (JOBS / "Dockerfile").read_text().splitlines():
        if line.startswith("COPY") and "--from" not in line:
            assert all((JOBS.parent / name).exists() for name in line.split()[1:-1]), line


def test_kuberay_keeps_tasks_and_the_object_store_inside_each_container():
    cluster = YAML(typ="safe").load(JOBS / "kuberay.yaml")["spec"]["rayClusterSpec"]
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        (container,) = group["template"]["spec"]["containers"]
        limit = int(container["resources"]["limits"]["memory"].removesuffix("Gi")) << 30
        given = group["rayStartParams"]
        assert all(isinstance(value, str) for value in given.values())  # As the CRD demands.
        assert limit * 0.9 < int(given["memory"]) + int(given["object-store-memory"]) < limit


@pytest.mark.parametrize("name", ["new/deep/out", "."])
def test_only_a_marker_shows_that_an_output_folder_is_shared(tmp_path, name):
    """The path and the inode stay the same throughout, as they do on cloned machines."""
    output = str(tmp_path / name)
    assert not driver._is_shared(output, "job")
    markers.place(output, "job")
    assert not driver._is_shared(output, "another")
    assert driver._is_shared(output, "job")
    assert list(tmp_path.iterdir()) == []
