"""Write results as they come, and go on after a kill from what the journal holds."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from lookwise.core.errors import UsageError
from lookwise.core.results import from_record
from lookwise.media.photos import source_path
from lookwise.render.result_files import json_line
from lookwise.runtime.files import stamp, writing_text
from lookwise.runtime.journal import Journal, open_journal, unpacked
from lookwise.tasks.jobs import Item, Job, Worker, renamed

Writer = Callable[[Iterable[Any], IO[str]], None]

_APPENDABLE = (".jsonl", ".ndjson", ".csv")


def resumed(
    job: Job, worker: Worker, sources: Iterable[Any], out: Path, write: Writer, kind: type
) -> Iterator[Any]:
    """A result for each file, in order. `out` holds whole results, each once, at every moment."""
    with open_journal(out) as journal, TemporaryFile("w+", newline="") as listing:
        plan = _Plan(listing, journal, job.settings, sources)

        def stored(path: str) -> Any:
            return renamed(from_record(kind, json.loads(journal.result(path))), path)

        def rewrite(results: Iterable[Any]) -> None:
            with writing_text(out) as file:
                write(results, file)

        outcomes = job.run(worker, plan.items())
        can_append, is_begun = out.suffix.lower() in _APPENDABLE, False
        for path, is_done in plan:
            if is_done:
                yield stored(path)
                continue
            result, kept = next(outcomes)
            # A failure is tried again next time, since a disk may only have been away.
            settings = "" if result.error else job.settings
            journal.note(path, plan.stamps.popleft(), settings, json_line(result).encode(), kept)
            if can_append and is_begun:
                _append(out, write, result)
            elif can_append:
                # An older file stays until there is something new to put in its place.
                rewrite(chain((stored(each) for each, was_done in plan if was_done), [result]))
                is_begun = True
            yield result
        deque(outcomes, maxlen=0)
        if plan.reuses or not is_begun:
            rewrite(stored(path) for path, _ in plan)


class _Plan:
    """The run's paths, and whether each is done already. It is on disk, so memory stays flat."""

    def __init__(
        self, listing: IO[str], journal: Journal, settings: str, sources: Iterable[Any]
    ) -> None:
        self._listing, self._journal = listing, journal
        self.reuses, self.stamps = False, deque[str]()
        for source in sources:
            if (path := source_path(source)) is None:
                raise UsageError("`out` takes files. For images in memory, use `write_results`.")
            is_done = journal.recall(path, stamp(path))[0] == settings
            self.reuses |= is_done
            listing.write(json.dumps([path, is_done]) + "\n")

    def __iter__(self) -> Iterator[tuple[str, bool]]:
        """Several passes may be under way at once."""
        position = 0
        while self._listing.seek(position) >= 0 and (line := self._listing.readline()):
            position += len(line)
            yield tuple(json.loads(line))

    def items(self) -> Iterator[Item]:
        """A file is stamped before it is read, so one that changes meanwhile is done again."""
        for path in (path for path, is_done in self if not is_done):
            self.stamps.append(stamp(path))
            yield path, unpacked(self._journal.recall(path, self.stamps[-1])[2])


def _append(out: Path, write: Writer, result: Any) -> None:
    size = out.stat().st_size
    try:
        with out.open("a", 2**18, "utf-8", "backslashreplace", "") as file:
            write([result], file)
    except BaseException:
        # A full disk must not leave half a line.
        with suppress(OSError):
            os.truncate(out, size)
        raise
