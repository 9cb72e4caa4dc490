"""The built site, as a reader meets it in a real browser.

BOOK_SITE names a site that is already built; otherwise one is built from the stored outputs.
BOOK_BROWSER names a Chromium that is not on PATH.
"""

import os
import shutil
import subprocess
import sys
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
CHAPTERS = [f"notebooks/{path.stem}.html" for path in NOTEBOOKS]
PAGES = [f"book/{path.stem}.html" for path in sorted(ROOT.glob("book/*.md"))] + CHAPTERS
WITH_SLIDERS = [
    page
    for page, path in zip(CHAPTERS, NOTEBOOKS, strict=True)
    if "bp-slider" in path.read_text(encoding="utf-8")
]
DESKTOP, PHONE = {"width": 1400, "height": 900}, {"width": 360, "height": 740}
BROWSERS = ["chromium", "chromium-browser", "google-chrome", "chrome"]
# Keep the browser itself off the network.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    names = [os.environ["BOOK_BROWSER"]] if os.environ.get("BOOK_BROWSER") else BROWSERS
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The browser tests need Chromium: put it on PATH, or its path in BOOK_BROWSER.")
    with sync_playwright() as playwright:
        # Playwright hides scrollbars, which readers on Windows and Linux do see.
        yield playwright.chromium.launch(
            executable_path=path, args=QUIET, ignore_default_args=["--hide-scrollbars"]
        )


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    if os.environ.get("BOOK_SITE"):
        return Path(os.environ["BOOK_SITE"]).resolve()
    folder = tmp_path_factory.mktemp("site")
    # Warnings fail `make book`. Here they would only hide what the browser has to say.
    command = [shutil.which("jupyter-book", path=Path(sys.executable).parent), "build", ROOT]
    environment = {**os.environ, "BOOK_STORED_OUTPUTS": "1"}
    subprocess.run([*command, "--path-output", folder], env=environment, check=True)
    return folder / "_build" / "html"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def address(site):
    # Served from a subfolder, as GitHub Pages does, so that a link to "/" counts as broken.
    handler = partial(QuietHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.shutdown()


class Reader:
    """A browser tab that notes everything that goes wrong in it."""

    def __init__(self, page, address, site):
        self.page, self.address, self.site, self.seen = page, address, site, []
        page.on("pageerror", lambda error: self.seen.append(f"script error: {error}"))
        page.on("console", self._note_console)
        page.on("response", self._note_response)
        page.route(lambda url: not url.startswith(address), self._refuse)

    def _note_console(self, message):
        if message.type == "error":
            self.seen.append(f"console error: {message.text}")

    def _note_response(self, response):
        if response.status >= 400:
            self.seen.append(f"missing file: {response.url}")

    def _refuse(self, route):
        self.seen.append(f"request outside the site: {route.request.url}")
        route.abort()

    def visit(self, name, size=DESKTOP):
        self.page.set_viewport_size(size)
        self.page.goto(self.address + name)
        self.page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        return self.page

    def unfold(self):
        self.page.evaluate("""() => {
            document.querySelectorAll('article details').forEach(fold => fold.open = true);
            document.querySelectorAll('.toggle-hidden')
                .forEach(fold => fold.classList.remove('toggle-hidden'));
        }""")

    def faults(self):
        self.unfold()
        in_page = self.page.evaluate(Path(__file__).with_name("page_faults.js").read_text("utf-8"))
        links = self.page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
        broken = [f"broken link: {link}" for link in set(links) if self._is_broken(link)]
        return self.seen + in_page + broken

    def _is_broken(self, link):
        if urlsplit(link).netloc != urlsplit(self.address).netloc:
            return False  # other people's sites are not ours to test
        parts = urlsplit(link.removeprefix(self.address))
        target = self.site / unquote(parts.path)
        if not link.startswith(self.address) or not target.is_file():
            return True
        return bool(parts.fragment) and unquote(parts.fragment) not in ids_in(target)


@cache
def ids_in(path):
    return {tag["id"] for tag in BeautifulSoup(path.read_bytes(), "html.parser").select("[id]")}


@pytest.fixture
def reader(browser, address, site):
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(60_000)
        yield Reader(context.new_page(), address, site)


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("name", [*PAGES, "search.html", "genindex.html"])
def test_page_has_no_faults(reader, name, size):
    reader.visit(name, size)
    assert not (faults := reader.faults()), "\n".join(faults)


@pytest.mark.parametrize(
    ("planted", "fault"),
    [
        ("<script>undefinedName()</script>", "script error"),
        ('<img alt="The same server by another name" src="{alias}">', "request outside the site"),
        ('<img alt="A picture that is not there" src="absent.png">', "missing file"),
        ('<a href="absent.html">page</a>', "broken link"),
        ('<a href="data.html#absent">section</a>', "broken link"),
        ('<a href="/book/data.html">root</a>', "broken link"),
        (r'<span class="math">\(\absent x\)</span>', "bad maths"),
        (r'<span class="math">\(x^1^2\)</span>', "bad maths"),
        (r'<span class="math" style="overflow-x: scroll">\(x\)</span>', "needless scrollbar"),
        (r"<p>Some $\theta$ left as typed</p>", "unrendered"),
        ("<p>```{exercise}</p>", "unrendered"),
        ("<p>(a-label)=</p>", "unrendered"),
        ('<div style="width: 900px">wide</div>', "too wide"),
        ('<img src="../_static/favicon.svg">', "no alt text"),
        ('<img alt="../_images/0a1b2c3d.png" src="../_static/favicon.svg">', "no alt text"),
    ],
)
def test_a_planted_fault_is_found(reader, planted, fault):
    name, alias = "book/notation.html", reader.address.replace("127.0.0.1", "localhost")
    html = (reader.site / name).read_text(encoding="utf-8")
    html = html.replace("</h1>", "</h1>" + planted.replace("{alias}", alias))
    reader.page.route(
        f"**/{name}", lambda route: route.fulfill(body=html, content_type="text/html")
    )
    reader.visit(name, PHONE)
    assert any(found.startswith(fault) for found in reader.faults())


def test_front_door_leads_to_the_welcome_page(reader):
    reader.page.goto(reader.address)
    reader.page.wait_for_url("**/book/welcome.html")
    expect(reader.page.locator("article h1")).to_be_visible()


def test_chapters_are_numbered_as_their_files_and_sections_are_not(reader):
    page = reader.visit(CHAPTERS[-1])
    titles = page.locator(".bd-docs-nav a").all_inner_texts()
    numbers = [int(title.split(".")[0]) for title in titles if title[0].isdigit()]
    assert numbers == [int(path.name[:2]) for path in NOTEBOOKS]
    assert page.locator("article h2 .section-number").count() == 0


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_search_finds_a_page(reader, size):
    page = reader.visit("book/welcome.html", size)
    page.locator(".search-button__button:visible").first.click()
    page.keyboard.type("Marylebone")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?*")
    page.locator('#search-results a[href*="book/data.html"]').first.click()
    expect(page.locator("article")).to_contain_text("Marylebone Road")
    assert reader.seen == []


def test_phone_menu_leads_to_a_chapter(reader):
    page = reader.visit("book/welcome.html", PHONE)
    link = page.locator(f'.bd-docs-nav a[href$="{CHAPTERS[0]}"]')
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    link.click()
    page.wait_for_url(f"**/{CHAPTERS[0]}")


def test_phone_contents_lead_to_a_section(reader):
    page = reader.visit("book/data.html", PHONE)
    page.locator(".secondary-toggle:visible").click()
    page.locator('.page-toc a[href="#london-air"]').click()
    expect(page.locator("#london-air h2")).to_be_in_viewport()
    expect(page.locator("dialog[open]")).to_have_count(0)


@pytest.mark.parametrize("name", CHAPTERS)
def test_solutions_and_checks_start_folded_and_open_by_keyboard(reader, name):
    page = reader.visit(name)
    solutions = page.locator("article .solution").all()
    assert len(solutions) == page.locator("article .exercise").count() > 0
    for solution in solutions:
        body = solution.locator("> section")
        expect(body).to_be_hidden()
        solution.locator("button.toggle-button").first.press("Enter")
        expect(body).to_be_visible()
    for check in page.locator(".tag_check.tag_hide-cell").all():
        expect(check.locator(".cell_input")).to_be_hidden()
        expect(check.locator("summary")).to_contain_text("Machine check")
        check.locator("summary").press("Enter")
        expect(check.locator(".cell_input")).to_be_visible()


@pytest.mark.parametrize("name", WITH_SLIDERS)
def test_sliders_move_by_keyboard_with_no_server(reader, name):
    page = reader.page
    page.unroute_all()
    page.goto((reader.site / name).as_uri())
    reader.unfold()
    sliders = page.locator(".bp-slider").all()
    assert sliders
    for slider in sliders:
        frames, control = slider.locator("img").all(), slider.get_by_role("slider")
        assert len({frame.get_attribute("src") for frame in frames}) > 1
        for frame in frames:
            expect(frame).to_be_visible()
            assert slider.locator("img:visible").count() == 1
            value = control.get_attribute("aria-valuetext")
            shown = f"{control.get_attribute('aria-label')} = {value}"
            expect(slider.locator("label")).to_have_text(shown)
            assert frame.get_attribute("alt").startswith(shown)
            control.press("ArrowRight")
    assert page.url.endswith(name)  # the theme binds the arrow keys to the next chapter


def test_download_button_gives_the_notebook(reader):
    page = reader.visit(CHAPTERS[0])
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_download() as download:
        page.locator(".btn-download-source-button").click()
    assert download.value.suggested_filename == NOTEBOOKS[0].name
    assert nbformat.read(download.value.path(), 4) == nbformat.read(NOTEBOOKS[0], 4)


def test_figures_are_legible_in_dark_mode(reader, tmp_path):
    reader.page.emulate_media(color_scheme="dark")
    page = reader.visit(CHAPTERS[0])

    def brightness(selector):
        page.locator(f"{selector}:visible").first.screenshot(path=tmp_path / "shot.png")
        return imread(tmp_path / "shot.png")[..., :3].mean(axis=2)

    assert np.median(brightness("article h1")) < 0.2
    figure = brightness("article figure img")
    assert np.median(figure) > 0.8  # a light ground...
    assert np.quantile(figure, 0.002) < 0.4  # ...with dark ink on it
