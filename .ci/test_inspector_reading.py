"""Compares what the inspector shows with the JSON output of vpkbuild."""

import subprocess
from pathlib import Path
from typing import Any

from playwright.sync_api import expect

from inspector_driver import ALL_DEVICES, DESKTOP, PHONE, Inspector, run_on
from inspector_packs import build_pack, flip_middle_bit, list_archives, run_vpkbuild, write_sparse_pack

HTML_PAYLOAD = '<img src=x onerror="alert(1)">'


def check_overview(inspector: Inspector, pack: Path) -> None:
    info = run_vpkbuild("info", pack)
    expect(inspector.locate("#summary")).to_contain_text(f"{len(info['entries']):,} file")
    expected = {name: str(info[name]) for name in ["directory_size", "content_size", "preload_size"]}
    for section in ["header", "self_hashes", "signature"]:
        expected |= {f"{section}.{name}": str(value) for name, value in (info[section] or {}).items()}
    assert inspector.get_fields(".cards") == expected | {"magic": hex(info["magic"])}


def check_verification(inspector: Inspector, pack: Path) -> dict[str, str]:
    inspector.run_full_check()
    statuses = {check["subject"]: check["status"] for check in run_vpkbuild("verify", pack)["checks"]}
    for subject, status in statuses.items():
        inspector.expect_status(subject, status)
    return statuses


def check_entry(inspector: Inspector, pack: Path, entry: dict[str, Any]) -> None:
    """Searches for, selects and saves `entry` with the keyboard only."""
    keyboard = inspector.page.keyboard
    keyboard.press("/")
    keyboard.press("ControlOrMeta+a")
    keyboard.insert_text(entry["path"].upper())
    keyboard.press("ArrowDown")
    assert inspector.get_fields(".details") == {name: str(value) for name, value in entry.items()}
    with inspector.page.expect_download() as download:
        keyboard.press("Enter")
    assert download.value.path().read_bytes() == subprocess.check_output(["vpkbuild", "cat", pack, entry["path"]])


@run_on(DESKTOP)
def test_single_file_pack(inspector: Inspector) -> None:
    pack = inspector.directory / "budhud.vpk"
    inspector.open_pack(pack)
    check_overview(inspector, pack)
    assert check_verification(inspector, pack)["whole-file-md5"] == "ok"
    largest = max(run_vpkbuild("info", pack)["entries"], key=lambda entry: entry["size"])
    inspector.select_tab("Files")
    inspector.press_button("Size")
    expect(inspector.frame.get_by_role("gridcell").first).to_have_text(largest["path"])
    check_entry(inspector, pack, largest)

    inspector.select_tab("Treemap")
    inspector.save_screenshot("single-file-treemap")
    inspector.locate(".treemap button").first.press("Enter")
    expect(inspector.locate(".breadcrumbs button")).to_have_count(2)
    inspector.page.keyboard.press("Escape")
    expect(inspector.locate(".breadcrumbs button")).to_have_count(1)


@run_on(*ALL_DEVICES)
def test_signed_split_pack(inspector: Inspector) -> None:
    pack = inspector.directory / "hud_dir.vpk"
    info = run_vpkbuild("info", pack)
    inspector.open_pack(pack, with_archives=False)
    inspector.expect_status("archives", "failed")
    inspector.expect_status("signature", "ok")
    inspector.drop_files(*list_archives(pack))
    inspector.expect_status("archives", "ok")
    check_overview(inspector, pack)
    assert set(check_verification(inspector, pack).values()) == {"ok"}

    check_entry(inspector, pack, next(entry for entry in info["entries"] if entry["preload"]))
    inspector.select_tab("Fractions")
    expect(inspector.locate(".viewport .digest").first).to_have_text(info["fractions"][0]["digest"])
    inspector.frame.get_by_role("grid", name="Fractions").press("End")
    expect(inspector.locate(".fractions [aria-selected=true] .digest")).to_have_text(info["fractions"][-1]["digest"])
    inspector.select_tab("Archives")
    expect(inspector.locate("canvas")).to_have_count(len(info["archives"]))
    inspector.locate("canvas").first.press("ArrowRight")
    first = next(entry for entry in info["entries"] if (entry["archive"], entry["offset"]) == (0, 0))
    expect(inspector.locate(".status")).to_contain_text(first["path"])
    inspector.page.keyboard.press("Enter")
    inspector.expect_selected_path(first["path"])


@run_on(DESKTOP, PHONE)
def test_damaged_pack(inspector: Inspector) -> None:
    pack = flip_middle_bit(inspector.directory / "budhud.vpk")
    inspector.open_pack(pack)
    assert check_verification(inspector, pack)["crcs"] == "failed"
    (crc_check,) = (check for check in run_vpkbuild("verify", pack)["checks"] if check["subject"] == "crcs")
    message = crc_check["faults"][0]["message"].replace(f"{inspector.directory}/", "")
    expect(inspector.locate("[data-subject=crcs]")).to_contain_text(message)
    inspector.save_screenshot("damaged")

    for invalid_data in [pack.read_bytes()[:1000], b"PK\x03\x04"]:
        pack.write_bytes(invalid_data)
        inspector.drop_files(pack)
        message = run_vpkbuild("info", pack)["errors"][0]["message"].replace(f"{inspector.directory}/", "")
        expect(inspector.locate("#error")).to_contain_text(message)


@run_on(DESKTOP)
def test_html_in_names_is_escaped(inspector: Inspector) -> None:
    names = [f"{HTML_PAYLOAD}/{HTML_PAYLOAD}.txt", f"a.{HTML_PAYLOAD}"]
    pack = build_pack(inspector.directory / f"{HTML_PAYLOAD}.vpk", {name: name.encode() for name in names})
    inspector.open_pack(pack)
    for name in ["Overview", "Files", "Treemap", "Archives"]:
        inspector.select_tab(name)
        expect(inspector.locate("main > :not([hidden])")).to_contain_text(HTML_PAYLOAD[:20])
        expect(inspector.locate("img")).to_have_count(0)

    invalid_file = inspector.directory / f"{HTML_PAYLOAD}.zip"
    invalid_file.write_bytes(b"PK\x03\x04")
    inspector.drop_files(pack, invalid_file, inspector.directory / "budhud.vpk")
    for selector in ["#error", "#notice", "#packs"]:
        expect(inspector.locate(selector)).to_contain_text(HTML_PAYLOAD)
    expect(inspector.locate("img")).to_have_count(0)


@run_on(DESKTOP, PHONE)
def test_large_pack(inspector: Inspector) -> None:
    """A phone's taller rows exceed the table's maximum scroll height."""
    pack = write_sparse_pack(inspector.directory / "large.vpk", entry_count=200_000, entry_size=15_000)
    start_time = inspector.frame.evaluate("performance.now()")
    inspector.drop_files(pack)
    expect(inspector.locate("#summary")).to_contain_text("200,000 files")
    print(f"   opened in {inspector.frame.evaluate('performance.now()') - start_time:.0f} ms")
    for action in [
        'currentPack.showView("Files")',
        'search.value = "set7"; search.oninput()',
        'search.value = ""; search.oninput()',
        'currentPack.showView("Treemap")',
        'currentPack.showView("Archives")',
    ]:
        script = f"""async () => {{
            const start = performance.now();
            {action};
            await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
            return performance.now() - start;
        }}"""
        print(f"   {action} took {inspector.frame.evaluate(script):.0f} ms")
    inspector.select_tab("Files")
    inspector.frame.get_by_role("grid", name="Files").press("End")
    entries = run_vpkbuild("info", pack)["entries"]
    inspector.expect_selected_path(max(entry["path"] for entry in entries))
    assert inspector.locate(".row").count() < 50
    check_entry(inspector, pack, entries[-1])
