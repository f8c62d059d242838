"""What must hold for every kind of page: accessible, narrow enough, safe, and at home anywhere."""

import csv
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from irbench.report.site import write_report
from tests.report.campaigns import MARKUP
from tests.report.visiting import column

# Preloading would have axe itself fetch the style sheet, which a page on a disk may not.
AXE_OPTIONS = {"preload": False, "resultTypes": ["violations"]}
PHONE = {"width": 360, "height": 740}


def one_of_each(folder):
    nested = [min(folder.glob(f"{kind}/*.html"), default=None) for kind in ("runs", "queries")]
    return [path.relative_to(folder).as_posix() for path in (*sorted(folder.glob("*.html")), *nested) if path]


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark", "viewport": PHONE}], ids=["desktop", "dark phone"])
def test_axe_finds_nothing_and_no_page_is_wider_than_the_screen(sites, visit, options):
    from axe_playwright_python.sync_playwright import Axe

    axe, findings = Axe(), []
    for path in one_of_each(sites("zoo")):
        page = visit(sites("zoo"), path, **options)
        violations = axe.run(page, options=AXE_OPTIONS).response["violations"]
        findings += [(path, found["id"], found["nodes"][0]["html"]) for found in violations]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    assert findings == []


@pytest.mark.parametrize("name", ["blind", "team"])
def test_the_pages_of_partial_sites_open(sites, visit, name):
    for path in one_of_each(sites(name)):
        assert visit(sites(name), path).title().endswith("The zoo track")


def test_markup_shows_as_text(sites, visit):
    folder = sites("hostile")
    for path in one_of_each(folder):
        page = visit(folder, path, viewport=PHONE)
        assert page.title().endswith(MARKUP)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    page = visit(folder, viewport=PHONE)
    page.get_by_role("link", name="a/b#c?d%20").click()
    page.get_by_role("link", name="Compare it").click()
    page.get_by_label("Against", exact=True).select_option(MARKUP)
    page.reload()
    page.locator("#differences .canvas").press("End")
    assert column(page, "#verdict a") == ["a/b#c?d%20", MARKUP]
    page.keyboard.press("Enter")
    page.wait_for_selector(".snippet")
    assert column(page, "h1, #ranking-a .snippet") == [MARKUP, MARKUP]


def test_tables_read_without_scripts(sites, visit):
    for path, rows in {"index": 5, "significance": 5, "queries": 12, "queries/q1": 5 + 3 + 2, "features": 3}.items():
        page = visit(sites("zoo"), f"{path}.html", java_script_enabled=False)
        assert page.locator("tbody tr:visible").count() == rows
        assert page.locator("button:visible, select:visible, input:visible").count() == 0


def test_the_site_works_under_a_prefix_on_a_server(sites, visit):
    folder = sites("zoo")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            page, prefix = visit(folder), f"http://127.0.0.1:{server.server_port}/{folder.name}"
            page.route(f"{prefix}/**", lambda route: route.continue_())
            assert visit(prefix, "runs/bee-one.html").locator("#against-field .dots").count() == 1
        finally:
            server.shutdown()


def test_a_real_campaign(data, visit, tmp_path):
    folder = data / "clef-ehealth-2015"
    index = write_report(folder / "qrels.eng.clef2015.qtest.graded.txt.gz", folder / "runs-top100", out=tmp_path)
    assert index.stat().st_size < 1_000_000
    with (folder / "published.tsv").open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        official = {row["run"].removesuffix(".dat"): row["value"] for row in rows if row["measure"] == "ndcg_cut_10"}
    page = visit(tmp_path)
    shown = dict(zip(column(page, "tbody .name"), column(page, "tbody .chosen"), strict=True))
    assert len(shown) == 68
    assert official
    assert {name: shown[name] for name in official} == official
    assert visit(tmp_path, "curves.html").locator("#curve-pr .canvas .line").count() == 5
    assert "of 2,278 pairs" in visit(tmp_path, "significance.html").inner_text(".verdict")
