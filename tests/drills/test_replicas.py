"""Several workers and servers on one database."""

import os
import re
import subprocess
import time
from contextlib import suppress

import fsspec
import httpx
import pytest

from tests.postgresql import free_port
from tests.processes import eventually

pytestmark = pytest.mark.drill


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """A bucket on a real S3 server."""
    if not os.environ.get("SITU_TEST_SEAWEEDFS"):
        pytest.skip("SITU_TEST_SEAWEEDFS names no `weed` program")
    parts = ("master", "volume", "filer", "s3")
    ports = {f"-{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    credentials = {
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['-s3.port']}",
    }
    for name, value in credentials.items():
        monkeypatch.setenv(name, value)
    (folder := tmp_path / "s3").mkdir()
    options = [
        "-s3",
        "-ip=127.0.0.1",
        f"-dir={folder}",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=16",
        "-volume.max=100",
    ]
    command = [
        os.environ["SITU_TEST_SEAWEEDFS"],
        "server",
        *options,
        *(f"{k}={v}" for k, v in ports.items()),
    ]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:

            def answers():
                with suppress(httpx.TransportError):
                    return httpx.get(credentials["AWS_ENDPOINT_URL"], trust_env=False)

            eventually(answers)
            files = fsspec.filesystem("s3", skip_instance_cache=True, use_listings_cache=False)
            files.mkdir("situ")
            yield files
        finally:
            server.kill()


def listed(server, user="ana"):
    reply = server.http.get("/v1/recommendations", params={"user": user})
    return reply.is_success and reply.json()


def test_replicas_share_postgresql_and_a_bucket(site, postgresql, bucket, sample_files):
    shared = {
        "database_url": postgresql.new_database(),
        "models": "s3://situ/versions",
        "schedule": "* * * * * *",
        "keep_versions": 2,
    }
    servers = [site.start("serve", "--port", 0, **shared) for _ in range(2)]
    site.start("worker", **shared)
    first, second = (server.connect() for server in servers)
    first.http.post("/v1/imports", content=sample_files[0].read_bytes()).raise_for_status()
    delays = []
    for version in range(1, 5):
        for server in servers:
            eventually(
                lambda s=server, v=version: (listed(s) or {}).get("model", {}).get("version") == v
            )
        assert listed(first) == listed(second)
        if version < 4:
            best = listed(first)["items"][0]["item"]
            first.http.post(
                "/v1/ratings", json={"user": "ana", "item": best, "rating": 5}
            ).raise_for_status()
            started = time.monotonic()
            assert best not in str(listed(first))
            eventually(lambda item=best: item not in str(listed(second)), 5)
            delays.append(time.monotonic() - started)
    runs = second.http.get("/v1/trainings").json()["trainings"]
    assert [(run["cause"], run["status"]) for run in runs] == [("schedule", "succeeded")] * 4
    eventually(lambda: len(bucket.glob("situ/versions/default/*/manifest.json")) == 2)
    assert not (site.folder / "models").exists()
    print(f"a rating showed in the other replica after at most {max(delays) * 1000:.0f} ms")


@pytest.mark.on_both
def test_metrics_add_up_over_workers(stocked):
    server = stocked.serve("--workers", 2)
    eventually(lambda: server.output().count("version loaded") == 2)
    for _ in range(200):  # A new connection each time, which either worker may take.
        server.http.get(
            "/v1/recommendations?user=new", headers={"Connection": "close"}
        ).raise_for_status()
    for _ in range(10):
        text = server.http.get("/metrics", headers={"Connection": "close"}).text
        assert re.findall(r"situ_recommendations_total{.*fallback.*} (.*)", text) == ["200.0"]
    assert server.stop() == 0
