"""Calls a user's function, plain or async, many times and with a limit on the calls in progress."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any, TypeVar

from numeracy.io.spool import batched
from numeracy.modeling.errors import NumeracyError

Item = TypeVar("Item")
Result = TypeVar("Result")


def replies_of(
    function: Callable[..., Any], asked: Sequence[tuple[str, str]], batch_size: int | None, concurrency: int
) -> Generator[dict[int, str], None, None]:
    """By the index of their question and context, as calls finish. With a `batch_size`, the function takes lists."""
    with _awaiting() as resolve:

        def call(batch: list[int]) -> dict[int, str]:
            questions, contexts = map(list, zip(*(asked[index] for index in batch), strict=True))
            if batch_size is None:
                replies = [resolve(function(questions[0], contexts[0]))]
            else:
                replies = _as_list(resolve(function(questions, contexts)), len(batch))
            return dict(zip(batch, map(_as_text, replies), strict=True))

        yield from _as_finished(call, batched(range(len(asked)), batch_size or 1), concurrency)


def _as_list(replies: Any, questions: int) -> list[Any]:
    if isinstance(replies, str | bytes | Mapping | set) or not isinstance(replies, Iterable):
        raise NumeracyError(f"The batched function returned a {type(replies).__name__}. Make it return a list.")
    if len(listed := list(replies)) != questions:
        raise NumeracyError(
            f"The batched function returned {len(listed)} replies to {questions} questions. Return one for each."
        )
    return listed


def _as_text(reply: Any) -> str:
    reply = reply.text if type(reply).__name__ == "Answer" else reply  # By name, since a checkpoint's code has its own.
    if not isinstance(reply, str | Real | Decimal | None):
        batches = ", or pass batched=True if it takes lists" * isinstance(reply, list)
        raise NumeracyError(
            f"The function returned a {type(reply).__name__}. Make it return the reply's text{batches}."
        )
    # Half a surrogate pair could not be saved.
    return ("" if reply is None else str(reply)).encode(errors="replace").decode()


@contextmanager
def _awaiting() -> Iterator[Callable[[Any], Any]]:
    """Yields a function that any thread can call to await a value, if it is awaitable.

    There is one loop for all calls, since an HTTP client is bound to the first that uses it. It has a thread of its
    own, since a notebook's thread already runs one.
    """
    started = Future[tuple[asyncio.AbstractEventLoop, asyncio.Event]]()

    async def serve() -> None:
        started.set_result((asyncio.get_running_loop(), finished := asyncio.Event()))
        await finished.wait()

    async def awaited(value: Awaitable[Any]) -> Any:
        return await value

    def resolve(value: Any) -> Any:
        return asyncio.run_coroutine_threadsafe(awaited(value), loop).result() if inspect.isawaitable(value) else value

    thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    loop, finished = started.result()
    try:
        yield resolve
    finally:
        loop.call_soon_threadsafe(finished.set)  # asyncio.run then cancels what Ctrl-C left waiting.
        thread.join()


def _as_finished(call: Callable[[Item], Result], items: Iterable[Item], limit: int) -> Generator[Result, None, None]:
    """After a failure no call starts, but those in progress still give their results, which may have been paid for."""
    if limit == 1:  # In the caller's thread, so the function need not be safe in another.
        yield from map(call, items)
        return
    waiting, running, pool = iter(items), set[Future[Result]](), ThreadPoolExecutor(limit)
    failure: BaseException | None = None
    try:
        while True:
            if failure is None:
                running |= {pool.submit(call, item) for item in islice(waiting, limit - len(running))}
            if not running:
                break
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                if (error := future.exception()) is None:
                    yield future.result()
                elif failure is None:
                    failure = error
    finally:
        pool.shutdown(wait=False)  # Ctrl-C must not wait for a slow service.
    if failure is not None:
        raise failure
