"""The demo's endpoints, under eight clients at once."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

from gradio_client import Client
from timing import Line, speed_ratio

from numeracy.space.demo import start

_CLIENTS, _REQUESTS = 8, 96


def _visit(client: Client, numbers: range) -> None:
    """Every request has numbers of its own, so that an answer which reaches the wrong client stops the run."""
    for number in numbers:
        own = 1000 + number
        if number % 3 == 0:
            passage = f"Ann has {own} pens. She buys 250 more pens."
            got = client.predict("How many pens does Ann have now?", passage, api_name="/ask")["answer"]
            wanted = own + 250
        elif number % 3 == 1:
            [checked] = client.predict("North sold 7.", f"Region,Sold\nNorth,{own}\nSouth,5", api_name="/check")
            got, wanted = checked["expected"], own
        else:
            [found] = client.predict(f"It weighs {own} grams.", api_name="/find_numbers")
            got, wanted = found["value"], own
        if str(got) != str(wanted):
            raise RuntimeError(f"Request {number} got {got}, and not {wanted}.")


def service() -> Iterator[Line]:
    running, address = start(host="127.0.0.1")
    with ExitStack() as stack, closing(running), ThreadPoolExecutor(_CLIENTS) as pool:
        clients = [
            stack.enter_context(closing(Client(address, verbose=False, analytics_enabled=False)))
            for _ in range(_CLIENTS)
        ]
        shares = [range(first, _REQUESTS, _CLIENTS) for first in range(_CLIENTS)]
        line = speed_ratio(
            lambda: list(pool.map(_visit, clients, shares)), partial(_visit, clients[0], range(_REQUESTS)), 5
        )
    yield line | {"case": f"{_REQUESTS / line['seconds']:.0f} requests a second", "requests": _REQUESTS}
