"""Jobs that are sent while processes are killed, and the check that every one came through."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from tests.calls import ASYNC, EXACT, encoded, noise, post
from tests.servers import eventually

IMAGES = [encoded(noise(100, seed)) for seed in range(10)]
FIELDS = {**EXACT, "spatial_bandwidth": 6, "output": "labels.npy"}
PATIENCE = 300


def answered(apis, call):
    """Repeat a call on any API, as a careful client does, until it is not told to come back."""

    def attempt():
        with suppress(httpx.TransportError):
            response = call(random.choice(apis).client)
            return response.status_code not in (429, 503) and response

    return eventually(attempt, PATIENCE, pause=0.2)


def kill_something(processes, chance):
    """Kill the children of one process, or the process alone, or both; start again what died."""
    victim = chance.choice(processes)
    children = victim.children()
    target = chance.choice(["children", "process", "all"] if children else ["process"])
    if target == "all":
        victim.kill()
    for child in children if target == "children" else []:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    if target != "children":
        victim.process.kill()
        victim.process.wait()
        victim.start().wait_until_ready()


def survive(apis, workers, jobs, kills, midway=lambda: None):
    """Return how many of the jobs gave the result of an undisturbed run."""
    expected = [post(apis[0].client, image=image, **FIELDS).content for image in IMAGES]
    chance, urls = random.Random(0), []

    def send(number):
        headers = ASYNC | {"Idempotency-Key": f"chaos-{number}"}
        image = IMAGES[number % len(IMAGES)]
        accepted = answered(
            apis, lambda client: post(client, image=image, headers=headers, **FIELDS)
        )
        assert accepted.status_code == 202, accepted.text
        return accepted.headers["location"]

    with ThreadPoolExecutor(2) as senders:
        for kill in range(kills):
            batch = range(jobs * kill // kills, jobs * (kill + 1) // kills)
            sending = senders.map(send, batch)
            time.sleep(chance.uniform(0.05, 0.8))
            kill_something(apis + workers, chance)
            if kill == kills // 2:
                midway()
            urls += sending

    def labels(url):
        def finished():
            return answered(apis, lambda one: one.get(url, headers={"Prefer": "wait=5"})).json()

        eventually(lambda: finished()["finished_at"], PATIENCE)
        return answered(apis, lambda client: client.get(f"{url}/outputs/labels.npy")).content

    return sum(labels(url) == expected[number % len(IMAGES)] for number, url in enumerate(urls))
