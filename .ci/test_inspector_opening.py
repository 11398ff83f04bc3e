"""Tests how the inspector assigns dropped and chosen files to packs."""

import shutil

from playwright.sync_api import expect

from inspector_driver import ALL_DEVICES, DESKTOP, IFRAME, PHONE, Inspector, run_on
from inspector_packs import build_pack, copy_to_subdirectory, flip_middle_bit, list_archives

QUERY = "thumbnails"


def expect_search_is_kept(inspector: Inspector) -> None:
    expect(inspector.frame.get_by_role("tab", selected=True)).to_have_text("Files")
    expect(inspector.locate("#search")).to_be_visible()
    expect(inspector.locate("#search")).to_have_value(QUERY)


@run_on(*ALL_DEVICES)
def test_archives_are_added_and_replaced(inspector: Inspector) -> None:
    pack = inspector.directory / "hud_dir.vpk"
    first_archive, *other_archives = list_archives(pack)
    damaged_archive = flip_middle_bit(copy_to_subdirectory(first_archive, "damaged"))
    inspector.open_pack(pack, with_archives=False)
    inspector.save_screenshot("missing-archives")
    inspector.search_files(QUERY)
    row = inspector.locate("#files-2")
    inspector.activate(row)
    selected_path = row.get_by_role("gridcell").first.text_content() or ""

    inspector.choose_files("Add archives", damaged_archive, *other_archives)
    expect(inspector.locate("#notice")).to_contain_text(f"Added {first_archive.name}")
    expect_search_is_kept(inspector)
    inspector.expect_selected_path(selected_path)
    inspector.save_screenshot("added-archives")
    inspector.run_full_check()
    inspector.expect_status("crcs", "failed")

    inspector.select_tab("Files")
    for file in [first_archive, other_archives[0], pack]:
        inspector.drop_files(file)
        expect(inspector.locate("#notice")).to_have_text(f"Replaced {file.name}.")
        expect_search_is_kept(inspector)
    inspector.run_full_check()
    inspector.expect_status("crcs", "ok")


@run_on(DESKTOP, PHONE)
def test_archives_can_precede_their_directory_file(inspector: Inspector) -> None:
    pack = inspector.directory / "hud_dir.vpk"
    inspector.drop_files(*list_archives(pack))
    expect(inspector.locate("body")).to_contain_text(pack.name, use_inner_text=True)
    inspector.save_screenshot("pending-archives")
    inspector.open_pack(pack, with_archives=False)
    inspector.expect_status("archives", "ok")


@run_on(DESKTOP)
def test_archive_that_begins_with_a_pack_joins_its_directory_file(inspector: Inspector) -> None:
    inner_pack = build_pack(inspector.directory / "inner.vpk", {"a.txt": b"a"})
    pack = build_pack(inspector.directory / "outer_dir.vpk", {"inner.bin": inner_pack.read_bytes()})
    inspector.open_pack(list_archives(pack)[0])
    inspector.open_pack(pack, with_archives=False)
    inspector.expect_status("archives", "ok")
    expect(inspector.locate("#packs")).to_be_hidden()


@run_on(DESKTOP, IFRAME)
def test_wrong_file_leaves_the_pack_open(inspector: Inspector) -> None:
    pack = inspector.directory / "hud_dir.vpk"
    inspector.open_pack(pack)
    inspector.search_files(QUERY)
    for wrong_file in [inspector.directory / "mod.zip", copy_to_subdirectory(pack, "wrong")]:
        wrong_file.write_bytes(b"PK\x03\x04")
        inspector.drop_files(wrong_file)
        expect(inspector.locate("#error")).to_contain_text(f"{wrong_file.name} is a ZIP file")
        expect_search_is_kept(inspector)
    inspector.save_screenshot("wrong-file")

    unreferenced_archive = inspector.directory / "hud_099.vpk"
    shutil.copy(list_archives(pack)[0], unreferenced_archive)
    inspector.drop_files(unreferenced_archive)
    expect(inspector.locate("#notice")).to_have_text("hud_dir.vpk does not reference hud_099.vpk.")
    expect(inspector.locate("#error")).to_be_hidden()
    inspector.run_full_check()
    inspector.expect_status("crcs", "ok")


@run_on(*ALL_DEVICES)
def test_three_packs_open(inspector: Inspector) -> None:
    packs = [build_pack(inspector.directory / f"{name}.vpk", {f"{name}.txt": b"text"}) for name in "abc"]
    inspector.drop_files(*packs)
    expect(inspector.locate("#packs option")).to_have_text([pack.name for pack in packs])
    inspector.save_screenshot("three-packs")
    inspector.select_tab("Files")
    for pack in reversed(packs):
        inspector.locate("#packs").select_option(label=pack.name)
        inspector.expect_selected_path(f"{pack.stem}.txt")


@run_on(DESKTOP, IFRAME)
def test_directory_opens_its_packs(inspector: Inspector) -> None:
    """Two packs have the same name, and one has more archives than a batch of directory entries."""
    game = inspector.directory / "game"
    for name, archive_count in [("base", 120), ("mod", 2)]:
        (game / name).mkdir(parents=True)
        files = {f"{index}.txt": name[0].encode() * 1024 for index in range(archive_count)}
        build_pack(game / name / "pak01_dir.vpk", files, "split_size = '1KiB'")
    (game / "readme.txt").write_text("not a pack")
    inspector.drop_files(game)
    expect(inspector.locate("#packs option")).to_have_text(["game/base/pak01_dir.vpk", "game/mod/pak01_dir.vpk"])
    expect(inspector.locate("#error")).to_be_hidden()
    for index, archive_count in enumerate([120, 2]):
        inspector.locate("#packs").select_option(index=index)
        expect(inspector.locate("#summary")).to_contain_text(f" {archive_count} archives")
        expect(inspector.locate(".checks")).to_have_attribute("data-depth", "quick")
        inspector.run_full_check()
        inspector.expect_status("crcs", "ok")

    (inspector.directory / "empty").mkdir()
    inspector.drop_files(inspector.directory / "empty")
    expect(inspector.locate("#error")).to_contain_text("the directory empty contains no .vpk file")


@run_on(DESKTOP)
def test_unlistable_directory_is_reported_as_a_directory(inspector: Inspector) -> None:
    """Without file system handles, Chromium does not let a `file:` page list a directory."""
    inspector.frame.evaluate("delete DataTransferItem.prototype.getAsFileSystemHandle")
    inspector.drop_files(inspector.directory)
    expect(inspector.locate("#error")).to_contain_text(f"{inspector.directory.name} is a directory that the browser")


@run_on(DESKTOP, IFRAME)
def test_modified_file_is_requested_again(inspector: Inspector) -> None:
    # Both files are smaller than the worker's read-ahead block.
    single_file_pack = build_pack(inspector.directory / "small.vpk", {"a.txt": b"a" * 5000})
    split_pack = build_pack(inspector.directory / "split_dir.vpk", {"a.txt": b"a" * 5000})
    for pack, file in [(single_file_pack, single_file_pack), (split_pack, list_archives(split_pack)[0])]:
        inspector.open_pack(pack)
        inspector.run_full_check()
        inspector.expect_status("crcs", "ok")
        flip_middle_bit(file)
        inspector.activate(inspector.locate("#check-all"))
        expect(inspector.locate("#error")).to_contain_text(f"cannot read {file.name}: modified")
        expect(inspector.locate("[data-status=ok]")).to_have_count(0)
        inspector.save_screenshot("modified-file")

        inspector.choose_files("Choose again", file)
        expect(inspector.locate(".checks")).to_have_attribute("data-depth", "quick")
        expect(inspector.locate("#error")).to_be_hidden()
        inspector.run_full_check()
        inspector.expect_status("crcs", "failed")
