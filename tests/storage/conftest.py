import pytest

from isotok.storage import remote, retrying


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(retrying, "RETRY_DELAYS", (0, 0, 0))
    monkeypatch.setattr(retrying, "_has_served", set())
    monkeypatch.setattr(remote, "_FIRST_REQUEST", 4096)


@pytest.fixture(scope="package")
def s3_server(tmp_path_factory):
    from tests.infrastructure.seaweed import seaweed

    with seaweed(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture(scope="package")
def gs_server():
    from tests.storage.gcs import emulator

    with emulator() as server:
        yield server


def in_use(server, variable, monkeypatch):
    monkeypatch.setenv(variable, server.url)
    server.bucket = server.new_bucket()
    server.requests.clear()
    yield server
    server.on_request = None


@pytest.fixture
def s3(s3_server, monkeypatch, quick_retries):
    yield from in_use(s3_server, "AWS_ENDPOINT_URL", monkeypatch)


@pytest.fixture
def gs(gs_server, monkeypatch, quick_retries):
    yield from in_use(gs_server, "CLOUD_STORAGE_EMULATOR_ENDPOINT", monkeypatch)


@pytest.fixture(params=["s3", "gs"])
def store(request):
    return request.getfixturevalue(request.param)
