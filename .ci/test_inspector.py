"""Runs the inspector's browser tests, which are in test_inspector_*.py, in Chromium."""

import argparse
import importlib
import shutil
import tempfile
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Browser, Page, Request, expect, sync_playwright

from inspector_driver import ALL_DEVICES, IFRAME, REGISTERED_TESTS, Device, Inspector
from inspector_packs import build_hud_packs

BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
IFRAME_MARGIN = 20
HOST_PAGE = f"""<!doctype html><link rel="icon" href="data:,"><body style="margin: {IFRAME_MARGIN}px; background: gray">
<iframe src="inspector.html" width="{IFRAME.width}" height="{IFRAME.height}" style="display: block; border: 0"></iframe>
"""


def serve_host_page(html: Path) -> str:
    """Returns the URL of a page that embeds `html`."""

    class RequestHandler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(html.read_bytes() if self.path == "/inspector.html" else HOST_PAGE.encode())

        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            """Suppresses the access log."""

    server = ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"


def create_page(browser: Browser, device: Device, urls: list[str], unexpected_events: list[object]) -> Page:
    """Appends any script error, dialog, console message or request outside `urls` to `unexpected_events`."""

    def record_network_request(request: Request) -> None:
        if request.url not in urls and not request.url.startswith("blob:"):
            unexpected_events.append(request.url)

    margin = 2 * IFRAME_MARGIN if device.is_embedded else 0
    page = browser.new_page(
        viewport={"width": device.width + margin, "height": device.height + margin},
        has_touch=device.has_touch,
        is_mobile=device.has_touch,
    )
    page.on("pageerror", lambda error: unexpected_events.append(error))
    page.on("dialog", lambda dialog: unexpected_events.append(dialog.message))
    page.on("console", lambda message: unexpected_events.append(message.text))
    page.on("request", record_network_request)
    return page


def run_tests(options: argparse.Namespace, directory: Path) -> int:
    """Returns the number of failures."""
    for module in sorted(Path(__file__).parent.glob("test_inspector_*.py")):
        importlib.import_module(module.stem)
    tests = {f"{test.__name__}[{device.name}]": (test, device) for test, device in REGISTERED_TESTS}
    names = [name for name in tests if options.filter in name]
    if not names:
        raise SystemExit(f"no test name contains {options.filter!r}")
    options.screenshots.mkdir(parents=True, exist_ok=True)
    expect.set_options(timeout=options.timeout * 1000)
    hud_packs = build_hud_packs(options.hud_archive, directory)
    file_url = options.html.resolve().as_uri()
    host_url = serve_host_page(options.html)

    failure_count = 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS)
        unexpected_events: list[object] = []
        urls = [file_url, host_url, f"{host_url}inspector.html"]
        # Loading a page again is much quicker than starting a browser context for each test.
        pages = {device: create_page(browser, device, urls, unexpected_events) for device in ALL_DEVICES}
        for name in names:
            test, device = tests[name]
            page = pages[device]
            page.set_default_timeout(options.timeout * 1000)
            test_directory = shutil.copytree(hud_packs, directory / "test")
            unexpected_events.clear()
            start_time = time.monotonic()
            try:
                page.goto(host_url if device.is_embedded else file_url)
                test(Inspector(device, page, page.frames[-1], test_directory, options.screenshots))
                assert not unexpected_events, unexpected_events
                print(f"ok {name} in {time.monotonic() - start_time:.1f} s", flush=True)
            except Exception:
                failure_count += 1
                print(f"FAILED {name}\n{traceback.format_exc()}", flush=True)
            shutil.rmtree(test_directory)
    return failure_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("html", type=Path)
    parser.add_argument("hud_archive", type=Path)
    parser.add_argument("--screenshots", type=Path, required=True, help="the output directory for screenshots")
    parser.add_argument("--filter", default="", help="run only the tests whose NAME[DEVICE] contains this text")
    parser.add_argument("--timeout", type=float, default=60, help="in seconds, for each condition")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        if failure_count := run_tests(options, Path(directory)):
            raise SystemExit(f"{failure_count} inspector tests failed")


if __name__ == "__main__":
    main()
