"""Tests that the inspector is readable at each screen size, and takes a screenshot of every tab."""

import re

from playwright.sync_api import expect

from inspector_driver import ALL_DEVICES, PHONE, TAB_NAMES, Inspector, run_on

# Returns the characters of each element that no ancestor clips horizontally.
VISIBLE_TEXT_SCRIPT = """elements => elements.map((element) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const range = document.createRange();
    let text = "";
    while (walker.nextNode()) {
        const node = walker.currentNode;
        const clips = [];
        for (let parent = node.parentElement; parent; parent = parent.parentElement) {
            if (getComputedStyle(parent).overflowX !== "visible") clips.push(parent.getBoundingClientRect());
        }
        for (let index = 0; index < node.length; index++) {
            range.setStart(node, index);
            range.setEnd(node, index + 1);
            const { left, right } = range.getBoundingClientRect();
            if (clips.every((clip) => left >= clip.left - 1 && right <= clip.right + 1)) text += node.data[index];
        }
    }
    return text;
})"""
HORIZONTAL_OVERFLOW_SCRIPT = """() => [...document.querySelectorAll("html, main, .table, .card, .row, .message")]
    .filter((element) => element.scrollWidth > element.clientWidth + 1)
    .map((element) => element.className || element.tagName)"""


def get_visible_texts(inspector: Inspector, selector: str) -> list[str]:
    inspector.wait_for_paint()
    texts: list[str] = inspector.locate(selector).evaluate_all(VISIBLE_TEXT_SCRIPT)
    return texts


@run_on(*ALL_DEVICES)
def test_names_and_sizes_are_readable(inspector: Inspector) -> None:
    inspector.open_pack(inspector.directory / "budhud.vpk")
    # The first query's paths differ at the end, and the second's only in their directories.
    for query in ["thumbnails", "/hudplayerhealth.res"]:
        inspector.search_files(query)
        paths = get_visible_texts(inspector, ".viewport .row > :nth-child(1)")
        assert len(set(paths)) == len(paths) > 3, paths
        sizes = get_visible_texts(inspector, ".viewport .row > :nth-child(2)")
        assert all(re.fullmatch(r"[\d.]+ (B|KiB|MiB)", size) for size in sizes), sizes
        inspector.save_screenshot(f"search-{query.strip('/')}")

    inspector.select_tab("Treemap")
    labels = get_visible_texts(inspector, ".treemap span")
    assert any(label.endswith("MiB") for label in labels)
    assert labels == inspector.locate(".treemap span").all_text_contents()


@run_on(*ALL_DEVICES)
def test_every_tab_fits_the_screen(inspector: Inspector) -> None:
    inspector.save_screenshot("welcome", with_dark_scheme=True)
    inspector.open_pack(inspector.directory / "hud_dir.vpk")
    details = inspector.locate("[data-subject=signature] > :nth-child(3)").bounding_box()
    assert details and details["width"] > 180, details
    for name in TAB_NAMES:
        inspector.select_tab(name)
        inspector.wait_for_paint()
        assert inspector.frame.evaluate(HORIZONTAL_OVERFLOW_SCRIPT) == [], name
        assert inspector.frame.evaluate("document.documentElement.scrollHeight") == inspector.device.height, name
        inspector.save_screenshot(name.lower(), with_dark_scheme=True)
    inspector.select_tab("Overview")
    inspector.locate(".cards .card").last.scroll_into_view_if_needed()
    inspector.save_screenshot("overview-end")


@run_on(PHONE)
def test_table_scrolls_and_selects_by_touch(inspector: Inspector) -> None:
    inspector.open_pack(inspector.directory / "budhud.vpk")
    inspector.select_tab("Files")
    expect(inspector.locate("#files-0")).to_be_in_viewport()
    session = inspector.page.context.new_cdp_session(inspector.page)
    session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": 150, "y": 450}]})
    for y in range(430, 200, -20):
        session.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": 150, "y": y}]})
    # A cancelled touch starts no fling, which would consume the next tap.
    session.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    expect(inspector.locate("#files-0")).not_to_be_in_viewport()
    row = inspector.locate("#files-8")
    inspector.activate(row)
    inspector.expect_selected_path(row.get_by_role("gridcell").first.text_content() or "")
