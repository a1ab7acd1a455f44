"""`serve` under load, on loopback."""

import io
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import median

import httpx
import psutil
from photo_speed import sample
from PIL import Image
from timing import Line, beside, timed

import lookwise

CLIENTS, REQUESTS, RESULTS, MEMORY_CAP = 20, 200, 100_000, 2 * 2**30


def serve(data: Path) -> Iterator[Line]:
    paths, eye = sample(data, 400), lookwise.load()
    seen = list(eye.see_all(paths[::10]))
    with tempfile.TemporaryDirectory() as folder:
        tags = Path(folder) / "tags.jsonl"
        lookwise.write_results(
            (replace(seen[at % 40], path=f"{at}.jpg") for at in range(RESULTS)), tags
        )
        command = [sys.executable, "-m", "lookwise", "serve", "--port", "0", "--results", tags]

        def capped() -> None:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

        with subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, preexec_fn=capped
        ) as server:
            try:
                line, seconds = timed(server.stderr.readline)
                yield f"Opening {RESULTS:,} results", f"{seconds:.1f} s", "", ""
                address = re.search(r"http://\S+", line)[0]
                with httpx.Client(base_url=f"{address}api/", timeout=120, trust_env=False) as api:
                    yield from _measure(api, eye, paths, psutil.Process(server.pid))
            finally:
                server.terminate()


def _measure(
    api: httpx.Client, eye: lookwise.Eye, paths: list[Path], server: psutil.Process
) -> Iterator[Line]:
    contents = [path.read_bytes() for path in paths]
    api.post("see", content=contents[0]), eye.see(contents[0])
    pairs = [
        (
            timed(lambda c=content: api.post("see", content=c).json())[1],
            timed(lambda c=content: eye.see(c))[1],
        )
        for content in contents[1:41]
    ]
    over_http, in_python = (1000 * sum(column) / len(pairs) for column in zip(*pairs, strict=True))
    yield beside("A warm request, for a new photo", over_http, in_python, "`eye.see`", "ms")

    queries = ("feeding horse", "person", "riding a bike", "kitchen sink", "")
    slowest = max(
        timed(lambda q=q: api.get("collection", params={"q": q}).json())[1] for q in queries
    )
    yield (
        f"Search by labels in {RESULTS:,} results, the slowest of five",
        f"{1000 * slowest:.0f} ms",
        "",
        "",
    )

    def send(at: int) -> str:
        """A client that is told "busy" waits as long as it is asked to, and goes on."""
        reply = api.post("see", params={"name": at}, content=contents[at])
        if reply.status_code == 503:
            time.sleep(int(reply.headers["retry-after"]))
            return reply.json()["error"]["code"]
        result, size = reply.json(), Image.open(paths[at]).size
        is_right = (result["path"], result["width"], result["height"]) == (str(at), *size)
        return "right" if is_right else "WRONG"

    memory, waits = [server.memory_info().rss], []
    with ThreadPoolExecutor(CLIENTS) as clients:
        sent = [clients.submit(send, at) for at in range(50, 50 + REQUESTS)]
        while not all(each.done() for each in sent):
            waits.append(timed(lambda: api.get("ask/verbs?object=horse").json())[1])
            memory.append(server.memory_info().rss)
            time.sleep(0.3)
    outcomes = ", ".join(
        f"{n} {name}" for name, n in Counter(each.result() for each in sent).items()
    )
    yield f"{CLIENTS} clients, {REQUESTS} requests", outcomes, "", ""
    yield (
        "Memory before them, and at most",
        f"{memory[0] / 2**30:.2f} and {max(memory) / 2**30:.2f} GB",
        "",
        "",
    )
    yield (
        "`ask` meanwhile, median and worst",
        f"{1000 * median(waits):.0f} and {1000 * max(waits):.0f} ms",
        "",
        "",
    )

    bomb = io.BytesIO()
    Image.new("1", (15_000, 15_000)).save(bomb, "PNG")
    for name, content in (
        ("A PNG of 225 megapixels", bomb.getvalue()),
        ("An upload of 200 MB", bytes(200 << 20)),
    ):
        reply, seconds = timed(lambda c=content: api.post("see", content=c))
        code = json.loads(reply.content)["error"]["code"]
        yield name, f"`{code}` in {1000 * seconds:.0f} ms", "", ""
