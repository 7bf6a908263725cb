"""Real edgecut processes on loopback, for tests and benchmarks."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

PROJECT = Path(__file__).parent.parent
EDGECUT = (sys.executable, "-P", "-c", "from app.cli import main; main()")
FIRST_START_SECONDS = 900  # it may compile every kernel on a busy machine


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition, seconds=30, pause=0.02):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(pause)
    return value


class Process:
    """`edgecut COMMAND`, with its data and log in `folder`. Keywords are EDGECUT_* settings."""

    def __init__(self, folder, *arguments, environment=None, command=EDGECUT, **settings):
        self.folder, self.command = Path(folder), [*command, *arguments]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = Path(settings.setdefault("data_dir", self.folder / "data"))
        self.environment = (
            {name: value for name, value in os.environ.items() if not name.startswith("EDGECUT_")}
            | {f"EDGECUT_{name.upper()}": str(value) for name, value in settings.items()}
            | {"PYTHONPATH": str(PROJECT)}
            | (environment or {})
        )
        self.log_file = self.folder / "log"

    def __enter__(self):
        try:
            return self.start().wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        return self

    def wait_until_ready(self):
        eventually(lambda: self.events("ready") or not self.running, FIRST_START_SECONDS)
        assert self.running, self.log_file.read_text()
        return self

    @property
    def running(self):
        return self.process.poll() is None

    def events(self, prefix=""):
        lines = self.log_file.read_text().splitlines(keepends=True)
        events = [json.loads(line) for line in lines if line[0] == "{" and line[-1] == "\n"]
        return [event for event in events if event["event"].startswith(prefix)]

    def family(self):
        """This process and all that it started."""
        with suppress(psutil.NoSuchProcess):
            own = psutil.Process(self.process.pid)
            return [own, *own.children(recursive=True)]
        return []

    def children(self):
        """The processes that compute jobs: grandchildren, forked from a warm template."""
        found = []
        for helper in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += helper.children()
        return found

    def kill(self):
        for member in self.family() if self.running else []:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()


class Worker(Process):
    def __init__(self, folder, **settings):
        super().__init__(folder, "worker", **settings)


class Server(Process):
    def __init__(self, folder, host="127.0.0.1", **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(folder, "serve", "--host", host, "--port", str(self.port), **settings)
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __exit__(self, *_):
        self.client.close()
        self.kill()
