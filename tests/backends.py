"""A real PostgreSQL and a real S3 server on loopback, which tests may stop and start."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.servers import eventually, free_port, is_listening


class MissingProgramError(Exception):
    pass


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        raise MissingProgramError(f"{name} is not installed")
    return found


class Backend:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="edgecut-"))
        self.port = free_port()
        self.create()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Backend):
    def __init__(self):
        self.pg_ctl = program("pg_ctl", *Path("/usr/lib/postgresql").glob("*/bin"))
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.databases = 0

    def create(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self._control("init", "-o", "--username=edgecut --auth=trust --encoding=UTF8")
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._control("start", "-o", options, "-l", self.folder / "log")

    def stop(self):
        """Stop as a crash does, with no goodbye to clients and no checkpoint."""
        if (self.folder / "data/postmaster.pid").exists():
            self._control("stop", "--mode=immediate")

    def restart(self):
        self.stop()
        self.start()

    def new_database(self):
        self.databases += 1
        server = f"postgresql://edgecut@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE jobs{self.databases}")
        return f"{server}/jobs{self.databases}"

    def _control(self, *arguments):
        command = [self.pg_ctl, *arguments, "-D", self.folder / "data"]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)


class SeaweedS3(Backend):
    bucket = "edgecut"

    def __init__(self):
        self.weed = program("weed")

    def create(self):
        self.endpoint = f"http://127.0.0.1:{self.port}"
        parts = ("master", "volume", "filer")
        names = [*(f"{part}.port" for part in parts), *(f"{p}.port.grpc" for p in (*parts, "s3"))]
        self.ports = [f"-{name}={free_port()}" for name in names]
        self.start()

    @property
    def environment(self):
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": "edgecut",
            "AWS_SECRET_ACCESS_KEY": "edgecut-secret",
            "AWS_REGION": "us-east-1",
        }

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [
                    *(self.weed, "server", "-s3", "-ip=127.0.0.1", f"-dir={self.folder}"),
                    *(f"-s3.port={self.port}", "-s3.port.iceberg=0", *self.ports),
                    *("-master.telemetry=false", "-master.volumeSizeLimitMB=256"),
                    *("-master.electionTimeout=1s", "-volume.max=50", "-volume.minFreeSpace=0"),
                ],
                env=os.environ | self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        eventually(lambda: is_listening(self.port), seconds=120)
        # httpx cannot sign a request, and curl can.
        credentials = "{AWS_ACCESS_KEY_ID}:{AWS_SECRET_ACCESS_KEY}".format(**self.environment)
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", credentials, "--noproxy", "*"]
        command = ["curl", "-sS", "--fail", *signed, "-X", "PUT", f"{self.endpoint}/{self.bucket}"]
        subprocess.run(command, check=True, capture_output=True)

    def stop(self):
        self.process.kill()
        self.process.wait()
