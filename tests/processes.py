"""situ as users run it: the command, and real servers on loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx

PATIENCE = 180
"""Seconds. The first run on a machine compiles the kernels."""

# SITU_TEST_COMMAND names another installation's `situ`, such as one from a wheel.
COMMAND = (
    [os.environ["SITU_TEST_COMMAND"]]
    if "SITU_TEST_COMMAND" in os.environ
    else [sys.executable, "-m", "situ"]
)


def eventually(check, seconds=PATIENCE):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"{check} was not true in {seconds} s"
        time.sleep(0.05)
    return result


class Site:
    """One installation: a folder, a database and the processes started on them."""

    def __init__(self, folder, database_url):
        self.folder = folder
        self.settings = {
            "SITU_DATABASE_URL": database_url,
            "SITU_MODELS": str(folder / "models"),
            "SITU_SCHEDULE": "off",
        }
        self.started = []

    def environment(self, settings):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith("SITU_")
        }
        return (
            inherited | self.settings | {f"SITU_{k.upper()}": str(v) for k, v in settings.items()}
        )

    def run(self, *arguments, status=0, **settings):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment(settings),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **settings):
        return json.loads(self.run(*arguments, "--json", **settings).stdout)

    def start(self, *arguments, **settings):
        log = self.folder / f"process-{len(self.started)}.log"
        self.started.append(Process(arguments, self.environment(settings), log))
        return self.started[-1]

    def serve(self, *arguments, **settings):
        return self.start("serve", "--port", 0, *arguments, **settings).connect()

    def close(self):
        for process in self.started:
            process.kill()


class Process:
    """A command in a process group of its own."""

    def __init__(self, arguments, environment, log):
        self.log = log
        self.http = None
        self._key = environment.get("SITU_API_KEY")
        with log.open("w") as output:
            self.popen = subprocess.Popen(
                [*COMMAND, *map(str, arguments)],
                cwd=log.parent,
                env=environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def output(self):
        return self.log.read_text()

    def connect(self):
        def address():
            assert self.popen.poll() is None, self.output()
            return re.search(r"Serving on (\S+),", self.output())

        self.url = eventually(address)[1]
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self.http = httpx.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False
        )
        self.http.get("/healthz").raise_for_status()
        return self

    def stop(self):
        """Ask it to end, and return its status."""
        self.popen.terminate()
        return self.popen.wait(PATIENCE)

    def kill(self):
        if self.popen.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()
        if self.http:
            self.http.close()


def trained(http, **request):
    """Queue a training over HTTP, and return it once it has ended."""
    reply = http.post("/v1/trainings", json=request)
    assert reply.status_code == 202, reply.text
    return ended(http, reply.json()["id"])


def ended(http, number):
    def finished():
        training = http.get(f"/v1/trainings/{number}").json()
        return training["status"] not in ("queued", "running") and training

    return eventually(finished)
