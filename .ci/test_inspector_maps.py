"""Tests the inspector's Treemap and Archives tabs."""

import os

from playwright.sync_api import expect

from inspector_driver import ALL_DEVICES, DESKTOP, PHONE, Inspector, run_on
from inspector_packs import build_pack, list_archives, run_vpkbuild


@run_on(*ALL_DEVICES)
def test_archive_map_shows_the_file_at_the_pointer(inspector: Inspector) -> None:
    files = {"a.txt": b"a" * 1000, "b.txt": b"b" * 1000, "c.txt": b"c" * 1000}
    inspector.open_pack(build_pack(inspector.directory / "three.vpk", files))
    inspector.select_tab("Archives")
    inspector.activate(inspector.locate("canvas"))
    inspector.expect_selected_path("b.txt")
    inspector.select_tab("Archives")
    inspector.activate(inspector.locate("canvas"), x=10)
    inspector.expect_selected_path("a.txt")


@run_on(*ALL_DEVICES)
def test_remainder_tile_lists_only_its_files(inspector: Inspector) -> None:
    # A directory shows at most 80 tiles. The other directory's path contains this one's.
    large_files = {f"ui/large{index}.res": bytes(1000) for index in range(80)}
    small_files = {f"ui/small{index}.res": bytes(900) for index in range(4)}
    files = large_files | small_files | {"other/ui/a.res": bytes(5000)}
    inspector.open_pack(build_pack(inspector.directory / "many.vpk", files))
    inspector.select_tab("Treemap")
    inspector.activate(inspector.locate(".treemap [title^='ui/,']"), x=30)
    inspector.press_button("4 more")
    expect(inspector.locate(".viewport .row > :first-child")).to_have_text(list(small_files))
    inspector.save_screenshot("remainder")
    inspector.activate(inspector.locate("#subset"))
    expect(inspector.locate("#total")).to_contain_text(f"{len(files)} files")


@run_on(*ALL_DEVICES)
def test_nested_tile_opens_in_one_click(inspector: Inspector) -> None:
    path = "materials/console/background01.vtf"
    inspector.open_pack(inspector.directory / "budhud.vpk")
    inspector.select_tab("Treemap")
    inspector.activate(inspector.locate(f".treemap [title^='{path},']"))
    inspector.expect_selected_path(path)
    inspector.select_tab("Treemap")
    inspector.activate(inspector.locate(".treemap [title^='materials/vgui/,']"), x=30)
    expect(inspector.locate(".breadcrumbs button")).to_have_text(["all", "materials/", "vgui/"])


@run_on(DESKTOP)
def test_shared_bytes_count_once(inspector: Inspector) -> None:
    files = {f"copies/{index}.vtf": bytes(10240) for index in range(5)} | {"unique.txt": b"x" * 20480}
    inspector.open_pack(build_pack(inspector.directory / "shared.vpk", files, "dedup = true"))
    inspector.select_tab("Treemap")
    expect(inspector.locate(".breadcrumbs")).to_contain_text("30.0 KiB in 6 files, without 40.0 KiB")
    expect(inspector.locate(".treemap [title='copies/, 10.0 KiB, 5 files']")).to_be_visible()
    inspector.select_tab("Overview")
    expect(inspector.locate(".bars li")).to_have_text(["txt20.0 KiB1 file", "vtf10.0 KiB5 files"])


@run_on(DESKTOP, PHONE)
def test_truncated_archive_is_flagged_without_a_full_check(inspector: Inspector) -> None:
    pack = inspector.directory / "hud_dir.vpk"
    archives = list_archives(pack)
    os.truncate(archives[1], archives[1].stat().st_size // 2)
    inspector.open_pack(pack, with_archives=False)
    inspector.drop_files(*archives)
    expect(inspector.locate("[data-subject=archives]")).to_contain_text(archives[1].name + " is truncated")
    inspector.expect_status("archives", "failed")
    expect(inspector.locate("#summary")).to_contain_text("1 truncated")
    entries = [entry for entry in run_vpkbuild("info", pack)["entries"] if entry["archive"] == 1 and entry["length"]]
    lost_entries = [entry for entry in entries if entry["offset"] + entry["length"] > archives[1].stat().st_size]
    first_lost_path = min(lost_entries, key=lambda entry: entry["offset"])["path"]
    expect(inspector.locate("[data-subject=archives] details div").first).to_have_text(first_lost_path)
    inspector.save_screenshot("truncated-overview")
    inspector.select_tab("Archives")
    row = inspector.locate(".archives li").nth(1)
    expect(row).to_contain_text("truncated")
    expect(row).not_to_contain_text("unused")
    inspector.save_screenshot("truncated-archives")
