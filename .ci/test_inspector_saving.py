"""Tests selecting and saving files in the inspector's Files tab."""

from playwright.sync_api import expect

from inspector_driver import ALL_DEVICES, DESKTOP, PHONE, Inspector, run_on
from inspector_packs import build_pack, flip_middle_bit, list_archives, write_sparse_pack

# The damaged copy's middle byte is in the largest file.
FILES = {"apple.txt": b"a" * 5000, "banana.txt": b"b" * 10, "cherry.txt": b"c" * 10}
# Records the value of each progress bar whenever one changes.
RECORD_PROGRESS_SCRIPT = """() => {
    window.progressValues = [];
    const recordValues = (records) => progressValues.push(...records.map(({ target }) => target.value));
    new MutationObserver(recordValues).observe(document.body, { subtree: true, attributeFilter: ["value"] });
}"""
# Withholds the next request from its worker, so that a task is in progress for as long as a test needs.
WITHHOLD_REQUEST_SCRIPT = """() => {
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = () => { Worker.prototype.postMessage = postMessage; };
}"""


def select_file(inspector: Inspector, path: str) -> None:
    inspector.select_tab("Files")
    inspector.activate(inspector.frame.get_by_role("row").filter(has_text=path))


@run_on(*ALL_DEVICES)
def test_selection_follows_the_search(inspector: Inspector) -> None:
    inspector.open_pack(build_pack(inspector.directory / "fruit.vpk", FILES))
    select_file(inspector, "banana.txt")
    inspector.search_files("cherry")
    assert inspector.save_selected_file() == FILES["cherry.txt"]
    inspector.expect_selected_path("cherry.txt")
    inspector.search_files("no such file")
    expect(inspector.locate("#save")).to_have_count(0)
    inspector.search_files("txt")
    inspector.expect_selected_path("banana.txt")


@run_on(DESKTOP, PHONE)
def test_successful_save_clears_the_error(inspector: Inspector) -> None:
    inspector.open_pack(flip_middle_bit(build_pack(inspector.directory / "fruit.vpk", FILES)))
    select_file(inspector, "apple.txt")
    inspector.activate(inspector.locate("#save"))
    expect(inspector.locate("#error")).to_contain_text("apple.txt in fruit.vpk has CRC")
    inspector.save_screenshot("failed-save")
    select_file(inspector, "banana.txt")
    assert inspector.save_selected_file() == FILES["banana.txt"]
    expect(inspector.locate("#error")).to_be_hidden()


@run_on(DESKTOP)
def test_save_asks_for_a_missing_archive(inspector: Inspector) -> None:
    pack = build_pack(inspector.directory / "fruit_dir.vpk", FILES)
    inspector.open_pack(pack, with_archives=False)
    select_file(inspector, "banana.txt")
    inspector.activate(inspector.locate("#save"))
    expect(inspector.locate("#error")).to_contain_text("Add archives")
    inspector.choose_files("Add archives", *list_archives(pack))
    expect(inspector.locate("#notice")).to_have_text("Added fruit_000.vpk.")
    expect(inspector.locate("#error")).to_be_hidden()
    assert inspector.save_selected_file() == FILES["banana.txt"]


@run_on(DESKTOP)
def test_save_does_not_use_a_cached_block(inspector: Inspector) -> None:
    pack = build_pack(inspector.directory / "fruit.vpk", FILES)
    inspector.open_pack(pack)
    # Only a full check reads ahead.
    inspector.run_full_check()
    select_file(inspector, "apple.txt")
    assert inspector.save_selected_file() == FILES["apple.txt"]
    flip_middle_bit(pack)
    inspector.activate(inspector.locate("#save"))
    expect(inspector.locate("#error")).to_contain_text("cannot read fruit.vpk: modified")


@run_on(DESKTOP, PHONE)
def test_slow_save_shows_progress_and_can_be_cancelled(inspector: Inspector) -> None:
    entry_size = 32 << 20
    inspector.open_pack(write_sparse_pack(inspector.directory / "large.vpk", 1, entry_size))
    select_file(inspector, "file0.vtf")
    inspector.frame.evaluate(WITHHOLD_REQUEST_SCRIPT)
    inspector.activate(inspector.locate("#save"))
    progress_bar = inspector.frame.get_by_role("progressbar", name="Saving file0.vtf")
    expect(progress_bar).to_be_visible()
    inspector.save_screenshot("saving")
    inspector.press_button("Cancel")
    expect(progress_bar).to_have_count(0)
    expect(inspector.locate("#error")).to_be_hidden()

    inspector.frame.evaluate(RECORD_PROGRESS_SCRIPT)
    assert inspector.save_selected_file() == bytes(entry_size)
    assert any(0 < value < 1 for value in inspector.frame.evaluate("progressValues"))
    expect(progress_bar).to_have_count(0)
