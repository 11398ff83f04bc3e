"""Operates the inspector page as a user does, on each of the devices that the tests emulate."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Frame, Locator, Page, expect

from inspector_packs import list_archives

TAB_NAMES = ["Overview", "Files", "Treemap", "Archives", "Fractions"]
DROP_ATTEMPT_COUNT = 5
DROP_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Device:
    name: str
    width: int
    height: int
    has_touch: bool = False
    # If set, `width` and `height` are those of an iframe in a page that is served over HTTP.
    is_embedded: bool = False


DESKTOP = Device("desktop", 1100, 700)
IFRAME = Device("iframe", 720, 480, is_embedded=True)
PHONE = Device("phone", 360, 640, has_touch=True)
ALL_DEVICES = (DESKTOP, IFRAME, PHONE)


@dataclass
class Inspector:
    device: Device
    page: Page
    frame: Frame
    # This test's own copy of the packs from `build_hud_packs`.
    directory: Path
    screenshot_directory: Path

    def locate(self, selector: str) -> Locator:
        return self.frame.locator(selector)

    def activate(self, target: Locator, x: float | None = None, y: float = 10) -> None:
        """Taps or clicks `target`, at its centre unless `x` is given."""
        action = target.tap if self.device.has_touch else target.click
        action(position=None if x is None else {"x": x, "y": y})

    def press_button(self, name: str) -> None:
        self.activate(self.frame.get_by_role("button", name=name))

    def select_tab(self, name: str) -> None:
        self.activate(self.frame.get_by_role("tab", name=name))

    def drop_files(self, *files: Path) -> None:
        """Dispatches drag events through the DevTools protocol, so that the page receives real files."""
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(file) for file in files], "dragOperationsMask": 1}
        self.frame.evaluate("window.hasDrop = false; addEventListener('drop', () => (window.hasDrop = true), true)")
        # On a loaded machine, Chromium can end a drag without delivering its drop event.
        for _ in range(DROP_ATTEMPT_COUNT):
            for event_type in ["dragEnter", "dragOver", "drop"]:
                self.wait_for_paint()
                session.send("Input.dispatchDragEvent", {"type": event_type, "x": 200, "y": 300, "data": data})
            deadline = time.monotonic() + DROP_TIMEOUT_SECONDS
            while time.monotonic() < deadline:
                if self.frame.evaluate("window.hasDrop"):
                    return
                self.wait_for_paint()
        raise TimeoutError("the page received no drop event")

    def choose_files(self, button_name: str, *files: Path) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.press_button(button_name)
        chooser.value.set_files(files)

    def open_pack(self, pack: Path, with_archives: bool = True) -> None:
        self.drop_files(pack, *(list_archives(pack) if with_archives and pack.stem.endswith("_dir") else []))
        expect(self.locate("#name")).to_have_text(pack.name)
        expect(self.locate(".checks")).to_have_attribute("data-depth", "quick")

    def search_files(self, query: str) -> None:
        self.select_tab("Files")
        self.locate("#search").fill(query)

    def run_full_check(self) -> None:
        self.select_tab("Overview")
        self.activate(self.locate("#check-all"))
        expect(self.locate(".checks")).to_have_attribute("data-depth", "full")

    def expect_status(self, subject: str, status: str) -> None:
        expect(self.locate(f"[data-subject={subject}]")).to_have_attribute("data-status", status)

    def expect_selected_path(self, path: str) -> None:
        expect(self.locate(".details [data-field=path]")).to_have_text(path)
        row = self.frame.get_by_role("grid", name="Files").locator("[aria-selected=true]")
        expect(row).to_contain_text(path)
        expect(row).to_be_in_viewport(ratio=0.9)

    def save_selected_file(self) -> bytes:
        with self.page.expect_download() as download:
            self.activate(self.locate("#save"))
        return download.value.path().read_bytes()

    def get_fields(self, selector: str) -> dict[str, str]:
        script = "elements => elements.map((element) => [element.dataset.field, element.textContent])"
        return dict(self.locate(f"{selector} [data-field]").evaluate_all(script))

    def wait_for_paint(self) -> None:
        """Waits two frames: resize and intersection observers run after the first one's callbacks."""
        self.frame.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")

    def save_screenshot(self, name: str, with_dark_scheme: bool = False) -> None:
        self.wait_for_paint()
        for scheme in ["dark", "light"] if with_dark_scheme else ["light"]:
            self.page.emulate_media(color_scheme="dark" if scheme == "dark" else "light")
            self.page.screenshot(path=self.screenshot_directory / f"{self.device.name}-{name}-{scheme}.png")


Test = Callable[[Inspector], None]
REGISTERED_TESTS: list[tuple[Test, Device]] = []


def run_on(*devices: Device) -> Callable[[Test], Test]:
    def register_test(test: Test) -> Test:
        REGISTERED_TESTS.extend((test, device) for device in devices)
        return test

    return register_test
