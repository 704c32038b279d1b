"""The live views, in a real JupyterLab on the loopback address."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
import view_driving
from playwright.sync_api import expect

from lfsgg_core.suite.lab import copy_notebooks

NOTEBOOK = "02-matching.ipynb"  # it trains nothing
OTHER_VIEWS = "import sample_views\ndisplay(*sample_views.with_awkward_labels('toy'))"
# No news, no update check and no extension catalogue: the server too stays off the network.
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LanguageServerManager.autodetect=False",
]


@pytest.fixture
def lab(browser, tmp_path):
    """The address and token of a server for the notebooks, with none of the user's settings."""
    copy_notebooks(tmp_path, {"preset": "smoke"})
    notebook = nbformat.read(tmp_path / NOTEBOOK, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(OTHER_VIEWS))
    nbformat.write(notebook, tmp_path / NOTEBOOK)
    own = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    token, home, log = secrets.token_hex(), tmp_path / "home", tmp_path / "server.log"
    environment = os.environ | dict.fromkeys(own, str(home)) | {"JUPYTER_TOKEN": token}
    environment["PYTHONPATH"] = str(Path(view_driving.__file__).parent)
    command = [sys.executable, "-m", "jupyterlab", *OPTIONS]
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while "Control-C" not in log.read_text():
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield json.loads(next(home.glob("jpserver-*.json")).read_text())["url"], token
        finally:
            server.terminate()


def test_a_student_edits_both_graphs_and_operates_every_view(lab, visit):
    address, token = lab
    notebook = f"{address}doc/tree/{NOTEBOOK}?token={token}"
    with visit(notebook, allowed=address, viewport={"width": 1200, "height": 1300}) as page:

        def command(name, **arguments):
            page.evaluate("([n, a]) => jupyterapp.commands.execute(n, a).then()", [name, arguments])

        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'",
            timeout=120_000,
        )
        command("notebook:run-all-cells")
        frame = page.locator("iframe[data-view=tree_search]")
        view = frame.content_frame
        view_driving.assert_fits(frame)
        view_driving.tree_search(view)

        truth, prediction = (
            page.get_by_label(name, exact=True) for name in ("Truth", "Prediction")
        )
        press = page.get_by_role("button", name="Match", exact=True).click
        prediction.fill("cat, on, mat\n<b>cat</b> on mat")
        press()
        expect(page.locator(".widget-html [role=alert]")).to_have_text(
            "Prediction: line 2: write it as subject, predicate, object, not '<b>cat</b> on mat'"
        )
        expect(view.locator("#exact")).to_have_text("4 of 5")

        truth.fill("cat#1, on, mat\ncat#2, under, </script>猫")
        prediction.fill("Cat#2, on, mat\ncat#1, under, </script>猫")
        press()
        expect(view.locator("#exact")).to_have_text("2 of 2")
        expect(view.locator(".graph").first).to_contain_text("</script>猫")
        expect(page.locator(".widget-html [role=alert]")).to_have_count(0)
        view.get_by_role("slider", name="Step").press("End")
        expect(view.locator(".arrow.hit")).to_have_count(4)
        view_driving.assert_fits(frame)

        for name in ("decoding", "pairs", "recall"):
            other = page.locator(f"iframe[data-view={name}]")
            view_driving.assert_fits(other)
            view_driving.DRIVERS[name](other.content_frame)
            expect(other.content_frame.locator("main")).to_contain_text("<img src=x>")

        expect(view.locator("html.dark")).to_have_count(0)
        command("apputils:change-theme", theme="JupyterLab Dark")
        expect(view.locator("html.dark")).to_have_count(1)
