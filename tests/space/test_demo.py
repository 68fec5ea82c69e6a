"""The demo, through its functions, its API and a browser."""

import asyncio
import html
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import product

import pytest
from browser import CHROMIUM, PHONE, open_page, open_tab, running_browser
from gradio_client import Client
from gradio_client.exceptions import AppError
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from openpyxl import Workbook
from playwright.sync_api import expect

from numeracy import NumeracyError, ask, check, find_numbers, retrofit
from numeracy.io.records import PUBLISHED
from numeracy.space import ask_tab, bias_tab, check_tab, demo, tokens_tab
from numeracy.space.controls import friendly
from numeracy.space.models import CALCULATOR, load_models

MARKUP = '<img src=x onerror="window.ran=1"> **b** {{7 x}} ${window.ran=1} `a` @children'


@pytest.fixture(scope="module")
def own_folder(stock_folders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "<i>mine"
    model, tokenizer = retrofit(stock_folders["t5"])
    model.config.max_target_tokens = 3
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def models():
    return load_models(None, False)


@pytest.fixture(scope="module")
def address(own_folder):
    running, address = demo.start(own_folder)
    yield address
    running.close(verbose=False)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("no Chromium or Chrome is on the PATH")
    with running_browser() as browser:
        yield browser


def found(pattern, page):
    return [html.unescape(text) for text in re.findall(pattern, page)]


def asked(models, passage="", question="How many?", file=None, locale="en"):
    return friendly(ask_tab.answered)(models.by_label[CALCULATOR], passage, file, None, question, locale)


@pytest.mark.parametrize(
    ("example", "answer", "operands"),
    [
        ("A new price", "$193.23", ["172.53 dollars", "112%"]),
        ("Change from a bill", "$11.05", ["3", "$2.40", "$1.75", "$20"]),
        ("A table", "18%", ["1250", "1475"]),
        ("A missing number", "No answer", []),
    ],
)
def test_each_example_is_answered_with_its_operands_marked(models, example, answer, operands):
    page = asked(models, *ask_tab.EXAMPLES[example])
    assert found('class="answer[^>]*>([^<]*)', page) == [answer]
    assert found('<mark class="operand">([^<]*)', page) == operands


@pytest.mark.parametrize(
    ("passage", "question", "shown"),
    [
        ("A pen costs $20.30 and a book costs $26.30.", "What do they cost together?", "$46.60"),
        ("Ann has 1,246,000 pens and buys 649 more.", "How many pens does she have?", "1,246,649"),
        ("A pen costs 1.250,50 € and a book costs 10,20 €.", "What do they cost together?", "€1.260,70"),
    ],
)
def test_an_answer_is_written_as_the_visitor_writes_numbers(models, passage, question, shown):
    assert found('class="answer[^>]*>([^<]*)', asked(models, passage, question, locale="detect")) == [shown]


def test_a_refusal_says_what_is_missing(models):
    assert 'no number for "some of them"' in html.unescape(asked(models, *ask_tab.EXAMPLES["A missing number"]))


def test_a_summary_with_decimal_commas_is_detected():
    page = check_tab.checked("Item\t2024\nSales\t1.480,75 €", None, None, "Sales were 1.408,75 € in 2024.", "detect")
    assert found("<ins>([^<]*)", page) == ["1.480,75 €"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"question": " "}, "The question is empty"),
        ({"question": None, "passage": None}, "The question is empty"),
        ({"question": "why " * 600}, "2,399 characters, and the demo takes 2,000"),
        ({"passage": "1 " * 20_000}, "the demo takes 20,000"),
        ({"passage": "a,b\n" + "1,2\n" * 600}, "1,202 cells"),
        ({"passage": "It is 1e99."}, "too long to calculate with"),
        ({"passage": "It is 1e999999999."}, "exponent"),
        ({"passage": "\ud800"}, "surrogate"),
        ({"file": ("t.csv", b"")}, "The file is empty"),
        ({"file": ("t.csv", b"a,b\n" * 300_000)}, "t.csv is over 1 MB"),
        ({"file": ("t.csv", b'a,b\n"1,2\n')}, "^t.csv, line 2 has a stray quotation mark"),
        ({"file": ("t.json", b"[{")}, "^t.json"),
        ({"file": ("t.jsonl", b"".join(b'{"%d": 1}\n' % key for key in range(50_000)))}, "more than 200,000 cells"),
        ({"file": ("t.png", b"\x89PNG")}, "cannot read t.png"),
        ({"passage": "a;b\nx;1.200", "locale": "detect"}, "Choose how numbers are written"),
    ],
)
def test_bad_input_gets_a_message(models, tmp_path, given, message):
    if "file" in given:
        (tmp_path / given["file"][0]).write_bytes(given["file"][1])
        given = given | {"file": str(tmp_path / given["file"][0])}
    [shown] = found('role="alert">([^<]*)', asked(models, **given))
    assert re.search(message, shown), shown
    assert str(tmp_path) not in shown


@pytest.mark.parametrize(
    ("table", "summary", "message"),
    [("", "It is 5.", "no table"), ("a,b\n1,2", "", "summary is empty"), ("a,b\n1,2", "7, " * 41, "41 numbers")],
)
def test_what_cannot_be_checked_is_explained(table, summary, message):
    with pytest.raises(NumeracyError, match=message):
        check_tab.checked(table, None, None, summary, "en")


@pytest.mark.parametrize(
    ("example", "supported", "unsupported"),
    [("Model scores", ["76.58", "10.8"], "84.9"), ("Sales", ["18%", "1475"], "94")],
)
def test_each_summary_has_one_wrong_number_and_is_mined(example, supported, unsupported):
    table, summary = check_tab.EXAMPLES[example]
    page = check_tab.checked(table, None, None, summary, "en")
    assert (found(r'"supported">([^<]*)', page), found(r'"contradicted">([^<]*)', page)) == (supported, [unsupported])
    assert "&lt;mask&gt;" in page


def test_the_sweep_keeps_its_words_and_shows_the_bias(models):
    bicycle = bias_tab.ENTITIES["bicycle (price)"]
    usual, question = bias_tab.usual_size(bicycle), "Another is larger by an amount"
    sizes, replies = bias_tab.sweep(models, bicycle, question, usual)
    problems = [bias_tab.problem(bicycle, question, size) for size in sizes]
    assert len({re.sub(r"[\d.]+ dollars?", "", each.context) for each in problems}) == 1
    alone, placed, calculated = ([reply.error for reply in each] for each in replies.values())
    at, dear = sizes.index(usual), sizes.index(1000 * usual)
    assert alone[dear] > 0.9 > 0.3 > max(alone[at], placed[dear])
    assert max(calculated) == 0


def test_every_object_has_a_usual_size_and_every_question_at_every_size():
    for entity in bias_tab.ENTITIES.values():
        size = bias_tab.checked_size(bias_tab._typed(bias_tab.usual_size(entity)))
        assert entity.low <= size <= entity.high, entity
        for question, each in product(bias_tab.QUESTIONS, (size, Decimal("0.1"), Decimal(10**8))):
            made = bias_tab.problem(entity, question, each)
            assert f"{each:f} " in made.context
            assert Decimal(made.answer) > 0


@pytest.mark.parametrize("typed", ["", None, "big", "0", "-5", "1e30"])
def test_a_size_that_cannot_be_shown_is_explained(typed):
    with pytest.raises(NumeracyError, match="Write the size as a number"):
        bias_tab.checked_size(typed)


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("a 815.1", {"8": "hundreds", "5": "units"}),
        ("8,000,000.00005", {"8": "millions", "5": "hundred-thousandths"}),
        ("₹.50", {"5": "tenths"}),
        ('say ".5"', {"5": "tenths"}),
    ],
)
def test_digits_are_named_by_place_in_every_format(models, text, places):
    for name, encoder in tokens_tab.encoders(models).items():
        named = {token[-1]: tokens_tab.place_name(power) for token, power in encoder.tokens(text) if power is not None}
        if name not in ("Stock BERT", "subword", "scientific"):
            assert places.items() <= named.items(), name


def test_no_format_garbles_a_number_with_an_exponent(models):
    for name, encoder in tokens_tab.encoders(models).items():
        digits = re.sub(r"##|\[.*?\]", "", "".join(token for token, _ in encoder.tokens("6.02e23")))
        assert digits == "6.02e23", name


def test_twenty_clients_at_once_each_get_their_own_answer(address):
    def visit(number):
        client = Client(address, verbose=False, analytics_enabled=False)
        passage = f"Ann has {1000 + number} pens. She buys {7 * number + 2} more pens."
        answer = client.predict("How many pens does Ann have now?", passage, api_name="/ask")
        client.close()
        return answer["answer"]

    assert address.startswith("http://127.0.0.1:")
    with ThreadPoolExecutor(20) as visitors:
        assert list(visitors.map(visit, range(20))) == [str(1002 + 8 * number) for number in range(20)]


SALES, CLAIM = check_tab.EXAMPLES["Sales"]
CALLS = {
    "ask": ({"question": "What was North in 2024?", "context": SALES}, lambda *given: ask(*given).to_dict()),
    "check": ({"text": f" {CLAIM}", "source": SALES}, lambda *given: [each.to_dict() for each in check(*given)]),
    "find_numbers": ({"text": " two and $3.5m"}, lambda text: [each.to_dict() for each in find_numbers(text)]),
}


def test_the_endpoints_return_the_librarys_json_or_the_cause(address):
    client = Client(address, verbose=False, analytics_enabled=False)
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {f"/{name}" for name in CALLS}
    for name, (arguments, library) in CALLS.items():
        assert client.predict(**arguments, api_name=f"/{name}") == library(*arguments.values())
    assert client.predict("1.234,56 €", api_name="/find_numbers")[0]["value"] == "1234.56"
    for arguments, message in (({"question": " "}, "is empty"), ({"question": "Why?", "model": "gpt2"}, "no model")):
        with pytest.raises(AppError, match=message):
            client.predict(**arguments, api_name="/ask")
    client.close()


def test_an_agent_gets_them_as_mcp_tools(address):
    async def visit():
        async with (
            streamable_http_client(f"{address}gradio_api/mcp/") as (read, write, _),
            ClientSession(read, write) as agent,
        ):
            await agent.initialize()
            tools = (await agent.list_tools()).tools
            return tools, [await agent.call_tool(name, arguments) for name, (arguments, _) in CALLS.items()]

    with ThreadPoolExecutor(1) as pool:  # The browser's driver keeps a loop in this thread.
        tools, results = pool.submit(asyncio.run, visit()).result()
    assert [tool.name for tool in tools] == list(CALLS)
    assert all(tool.description and tool.inputSchema["properties"]["locale"]["description"] for tool in tools)
    for result, (arguments, library) in zip(results, CALLS.values(), strict=True):
        assert json.loads(result.content[0].text) == library(*arguments.values())


def test_a_taken_port_and_a_missing_model_are_explained(cli, models, monkeypatch):
    code, _, error = cli("demo", "--model", "./nowhere")
    assert (code, "does not exist" in error) == (1, True)
    monkeypatch.setattr(demo, "load_models", lambda *arguments: models)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, error = cli("demo", "--port", taken.getsockname()[1])
    assert (code, "another --port" in error) == (1, True)


@pytest.mark.slow
def test_every_tab_works_in_a_browser_and_shows_text_as_text(browser, address, tmp_path):
    page = open_page(browser, address)

    def click(name):
        page.get_by_role("button", name=name, exact=True).click()

    result = page.locator("#ask-result")
    click("A table")
    expect(result.locator("mark")).to_have_text(["1250", "1475"])
    (tmp_path / "sales.csv").write_text("Region;2023;2024\nNorth;1.250,5;2.501\n<b>South</b>;980;931\n")
    page.locator("input[type=file]").first.set_input_files(tmp_path / "sales.csv")
    expect(page.get_by_label("Passage")).to_be_disabled()
    expect(page.get_by_label("Passage")).to_have_value(ask_tab.EXAMPLES["A table"][0])
    expect(result).to_contain_text(re.compile(r"as it was read[\s\S]*1250.5"))
    page.get_by_role("radio", name="1.234,5").check()
    click("Answer")
    expect(result.locator(".answer")).to_have_text("100%")
    expect(result).to_contain_text("<b>South</b>")
    book = Workbook()
    for sheet, sales in ((book.active, 10), (book.create_sheet("Later"), 77)):
        for row in (["Region", "Sales"], ["North", sales], ["South", 5]):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    page.get_by_role("button", name="Clear").first.click()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "book.xlsx")
    page.get_by_label("Sheet").first.click()
    page.get_by_role("option", name="Later").click()
    expect(result).to_contain_text(re.compile(r'"Later", as it was read[\s\S]*77'))
    page.get_by_role("textbox", name="Question").fill("What were the sales of North?")
    click("Answer")
    expect(result.locator(".answer")).to_have_text("77")
    page.get_by_role("textbox", name="Question").fill("")
    click("Answer")
    expect(result.get_by_role("alert")).to_contain_text("The question is empty")
    page.get_by_role("textbox", name="Question").fill(MARKUP)
    click("Answer")
    expect(result).to_contain_text(MARKUP)

    open_tab(page, "Contextual bias")
    result = page.locator("#bias-result")
    expect(result.locator("svg")).to_be_visible()
    expect(result).to_contain_text("Yours: <i>mine")
    page.get_by_label("Size", exact=True).fill("1000")
    expect(result).to_contain_text(" 1000 dollars")
    click("× 10")
    expect(result).to_contain_text(" 10000 dollars")
    page.get_by_label("Size", exact=True).press_sequentially("00")
    click("A very cheap house")
    expect(page.get_by_label("Size", exact=True)).to_have_value("450")
    expect(result).to_contain_text(re.compile(r" 450 dollars[\s\S]*210,000 to 560,000 dollars"))

    open_tab(page, "Tokens")
    result = page.locator("#tokens-result")
    click("Near neighbours")
    expect(result).to_contain_text("close")
    page.get_by_label("Text to tokenise").fill("<b>7")
    expect(result.locator(".encoding").nth(1).locator(".token")).to_have_text(["<", "b", ">", "7"])

    open_tab(page, "Check numbers")
    result = page.locator("#check-result")
    click("Model scores")
    expect(result).to_contain_text("10.8 = 76.58 − 65.78")
    expect(result.locator("ins")).to_have_text("80.4")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    click("Copy")
    expect(result.get_by_role("button")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("Its accuracy is 80.4.")
    picked, other = (result.locator("td mark", has_text=text) for text in ("80.4", "65.78"))
    expect(picked).to_have_css("outline-style", "solid")
    expect(other).to_have_css("outline-style", "none")
    result.locator(".number", has_text="10.8").click()
    expect(other).to_have_css("outline-style", "solid")
    page.get_by_label("Summary").fill(f"It is 76.58. {MARKUP}")
    click("Check")
    expect(result).to_contain_text(MARKUP)

    open_tab(page, "Results")
    svamp = json.loads((PUBLISHED / "benchmarks/calculator.json").read_text())["metrics"]["svamp"]["exact_match"]
    expect(page.get_by_role("row", name="SVAMP")).to_contain_text(f"{svamp:.1%}")
    expect(page.get_by_role("img", name="Mean absolute error")).to_be_visible()
    expect(page.get_by_role("cell", name="Scientific notation").first).to_be_visible()
    assert (page.evaluate("window.ran"), page.refused) == (None, [])


@pytest.mark.slow
def test_without_a_users_model_it_answers_on_a_phone_and_no_tab_is_too_wide(browser, models, monkeypatch, request):
    monkeypatch.setattr(demo, "load_models", lambda *arguments: models)
    running, address = demo.start()
    request.addfinalizer(running.close)
    page = open_page(browser, address, PHONE, "dark")
    page.get_by_role("textbox", name="Question").fill("Ann has 12 pens and buys 30 more. How many pens does she have?")
    page.get_by_role("textbox", name="Question").press("Enter")
    expect(page.locator("#ask-result .answer")).to_have_text("42")
    for name in ("Contextual bias", "Tokens", "Check numbers", "Results", "Ask"):
        open_tab(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
        assert page.locator(".figures").evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth)")


@pytest.mark.slow
def test_a_lost_connection_keeps_what_was_typed(browser, models, monkeypatch, request):
    monkeypatch.setattr(demo, "load_models", lambda *arguments: models)
    running, address = demo.start()
    page = open_page(browser, address)
    open_tab(page, "Check numbers")
    page.get_by_label("Summary").fill(f"It is 7.\n{MARKUP}")
    open_tab(page, "Ask")
    page.get_by_role("textbox", name="Question").fill("Ann has 1.200 pens and buys 30 more. How many does she have?")
    page.get_by_role("radio", name="1.234,5").check()
    running.close(verbose=False)
    page.get_by_role("button", name="Answer", exact=True).click()
    expect(page.get_by_text("Connection to the server was lost").first).to_be_visible()
    with page.expect_event("load"):
        request.addfinalizer(demo.start(port=running.server_port)[0].close)
    expect(page.get_by_role("radio", name="1.234,5")).to_be_checked()
    page.get_by_role("button", name="Answer", exact=True).click()
    expect(page.locator("#ask-result .answer")).to_have_text(re.compile(r"1\.?230"))
    open_tab(page, "Check numbers")
    expect(page.get_by_label("Summary")).to_have_value(f"It is 7.\n{MARKUP}")


@pytest.mark.slow
@pytest.mark.pretrained
@pytest.mark.parametrize("name", ["numeracy-t5", "numeracy-bart"])
def test_a_visitor_can_choose_a_model_that_writes_its_calculation(browser, address, name):
    page = open_page(browser, address)
    page.get_by_role("radio", name=name).check()
    page.get_by_label("Passage").fill("A silo holds 48,213,907 grains. A lorry brings 1,250,118 more grains.")
    page.get_by_role("textbox", name="Question").fill("How many grains does the silo hold now?")
    page.get_by_role("button", name="Answer", exact=True).click()
    expect(page.locator("#ask-result .answer")).to_have_text(re.compile("49,?464,?025"), timeout=120_000)
    expect(page.locator("#ask-result mark")).to_have_count(2)
    page.get_by_label("Passage").fill("Mia bought 6 notebooks and some pens. The notebooks cost $3 each.")
    page.get_by_role("textbox", name="Question").fill("How much did she spend on pens?")
    page.get_by_role("button", name="Answer", exact=True).click()
    expect(page.locator("#ask-result")).to_contain_text('no number for "some pens"')
