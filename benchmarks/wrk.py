"""HTTP load from wrk on one core, against a server on the other."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.postgresql import free_port
from tests.processes import eventually

SERVER_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))[:2]

_SCRIPT = """
local requests, sent = {}, 0
function init()
  for line in io.lines("%s") do
    local method, path, body = line:match("^(%%S+) (%%S+) (.*)$")
    local headers = {["Content-Type"] = "application/json"}
    requests[#requests + 1] = wrk.format(method, path, headers, body)
  end
end
function request() sent = sent + 1; return requests[sent %% #requests + 1] end
function done(summary, latency)
  local errors = summary.errors.status + summary.errors.timeout + summary.errors.read
  print(summary.requests / summary.duration * 1e6, latency:percentile(99), errors)
end
"""


class Result(NamedTuple):
    per_second: float
    p99_microseconds: float


def posts(path, bodies):
    return [f"POST {path} {json.dumps(body)}" for body in bodies]


def drive(url, requests, connections, seconds):
    with tempfile.TemporaryDirectory() as folder:
        lines, script = Path(folder, "requests"), Path(folder, "script.lua")
        lines.write_text("\n".join(requests))
        script.write_text(_SCRIPT % lines)
        with on_core(LOAD_CORE):
            output = subprocess.check_output(
                ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script, url], text=True
            )
    *figures, errors = map(float, output.splitlines()[-1].split())
    assert errors == 0, output
    return Result(*figures)


def in_turns(loads, connections, seconds, rounds=3):
    """Each (url, requests) gets a warm-up and then its median over interleaved rounds."""
    for load in loads:
        drive(*load, connections, 1)
    results = [[drive(*load, connections, seconds) for load in loads] for _ in range(rounds)]
    return [
        Result(*map(statistics.median, zip(*own, strict=True)))
        for own in zip(*results, strict=True)
    ]


@contextmanager
def on_core(core):
    """Processes started inside stay on this core."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextmanager
def peer(server, app, **environment):
    """Another server, under uvicorn or gunicorn with one worker. Yields its URL."""
    port = free_port()
    options = {
        "uvicorn": [
            "--port",
            str(port),
            "--no-access-log",
            "--no-proxy-headers",
            "--no-server-header",
        ],
        "gunicorn": ["--bind", f"127.0.0.1:{port}"],
    }
    command = [sys.executable, "-m", server, app, "--log-level", "warning", *options[server]]
    with on_core(SERVER_CORE):
        process = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)

    def answers():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}", trust_env=False)

    try:
        eventually(answers, 1800)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()
