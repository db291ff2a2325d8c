"""A pytest plugin that keeps every Ray and bucket client in the tests on loopback.

The settings go into the environment, so commands that tests start inherit them. Tests start Ray
only through isotok (`run.executor: ray`), the `shared_ray` fixture, or tests/cluster/, because a
stock `ray.init()` asks cloud metadata addresses whatever the environment says.
"""

import os
import secrets
import tempfile

import pytest

SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": secrets.token_hex(20),
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_REGION": "us-east-1",
    "NO_GCE_CHECK": "true",
    "CLOUDSDK_CONFIG": os.devnull,
    # Nothing listens here. A test with a server sets its own.
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "CLOUD_STORAGE_EMULATOR_ENDPOINT": "http://127.0.0.1:9",
    "GCE_METADATA_HOST": "127.0.0.1:9",
    "GCE_METADATA_IP": "127.0.0.1:9",
}

_OF_THE_DEVELOPER = (
    "RAY_ADDRESS",
    "RAY_API_SERVER_ADDRESS",
    "RAY_AUTH_TOKEN_PATH",
    "RAY_JOB_CONFIG_JSON_ENV_VAR",
    "AWS_ENDPOINT_URL_S3",
    "AWS_PROFILE",
    "AWS_SESSION_TOKEN",
    "GOOGLE_APPLICATION_CREDENTIALS",
)


def keep_on_loopback():
    for name in _OF_THE_DEVELOPER:
        os.environ.pop(name, None)
    os.environ.update(SETTINGS)


def pytest_configure(config):
    keep_on_loopback()
    # What failed runs save must not pile up in the developer's home.
    state = tempfile.TemporaryDirectory(prefix="isotok-state-")
    config.add_cleanup(state.cleanup)
    os.environ["XDG_STATE_HOME"] = state.name


@pytest.fixture(scope="module")
def shared_ray():
    """One embedded Ray with two workers for the rest of the module, so that it starts only once.

    While it runs, `executor: auto` joins it. Say `executor: local` for threads.
    """
    from isotok.engine.ray.embedded import embedded_ray

    with embedded_ray(2, None, None):
        yield
