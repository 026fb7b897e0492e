"""Real Jupyter in headless Chromium. Set SCREENSHOTS to a folder to keep a picture of each test's end."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


class Jupyter:
    def __init__(self, root, home, address, token, browser):
        self.root, self.home, self.address, self.token, self.browser = root, home, address, token, browser

    def open(self, notebook, theme="light", app="lab/tree"):
        name = f"hunt-{len(list(self.root.iterdir())) + 1}/requests.ipynb"
        (self.root / name).parent.mkdir()
        nbformat.write(notebook, self.root / name)
        page = self.browser.new_page(
            viewport={"width": 1200, "height": 1000},
            color_scheme=theme,
            permissions=["clipboard-read", "clipboard-write"],
        )
        page.set_default_timeout(PATIENCE)
        page.goto(f"{self.address}/{app}/{name}?reset&token={self.token}")
        return page

    def open_saved(self, notebook, trusted=False, **options):
        """As someone would who was sent the notebook, and runs none of it."""
        notebook = nbformat.from_dict(notebook)
        notebook.metadata.kernelspec = {"name": "absent", "display_name": "Absent"}
        notebook.metadata.pop("language_info", None)
        with NotebookNotary(data_dir=str(self.home / "DATA")) as notary:
            (notary.sign if trusted else notary.unsign)(notebook)
        page = self.open(notebook, **options)
        page.get_by_role("button", name="No Kernel").and_(page.locator(".jp-Dialog-button")).click()
        expect(page.get_by_role("dialog")).to_be_hidden()
        return page


def notebook_of(*sources, kernel="kql"):
    metadata = {"kernelspec": {"name": kernel, "display_name": kernel}}
    return new_notebook(cells=list(map(new_code_cell, sources)), metadata=metadata)


def executed(*sources, kernel="kql"):
    return NotebookClient(notebook_of(*sources, kernel=kernel), timeout=120).execute()


def choose(page, menu, *items):
    """A page that is still starting may close the menu, or have yet to fill it, so this tries again."""
    for attempts_left in reversed(range(6)):
        try:
            page.get_by_role("menuitem", name=menu, exact=True).click()
            for item in items:
                page.locator(".lm-Menu").get_by_text(item, exact=True).click(timeout=PATIENCE / 4)
            return
        except PlaywrightTimeout:
            if not attempts_left:
                raise
            for _ in items:
                page.keyboard.press("Escape")


def run_all(page):
    choose(page, "Run", "Run All Cells")
    page.mouse.move(0, 0)


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


@pytest.fixture(scope="session")
def browser():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="session")
def jupyter(tmp_path_factory, browser):
    """Serves JupyterLab and Notebook 7."""
    root, home = tmp_path_factory.mktemp("notebooks"), tmp_path_factory.mktemp("jupyter")
    token = secrets.token_hex()
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    env = {**os.environ, "JUPYTER_TOKEN": token}
    env |= {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    (home / "DATA").mkdir()
    settings = home / "CONFIG/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    (settings / "themes.jupyterlab-settings").write_text('{"adaptive-theme": true}')
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=root, env=env, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:[1-9]\d*", line) for line in server.stderr)
            address = next(filter(None, addresses))[0]
            # A full pipe would stop the server.
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield Jupyter(root, home, address, token, browser)
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def pages(browser, request):
    """Closes the pages that a test opened. Those of a module's fixture stay."""
    earlier = set(browser.contexts)
    yield
    if (folder := os.environ.get("SCREENSHOTS")) and browser.contexts:
        browser.contexts[-1].pages[-1].screenshot(path=Path(folder) / f"{request.node.name}.png")
    for context in set(browser.contexts) - earlier:
        context.close()


@pytest.fixture
def open_notebook(jupyter):
    def open_notebook(*sources, kernel="kql", theme="light"):
        page = jupyter.open(notebook_of(*sources, kernel=kernel), theme)
        expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
        return page

    return open_notebook
