"""Tests vpkbuild against independent implementations: check_vpk and three readers from PyPI."""

import itertools
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import check_vpk
import srctools.vpk
import vpk
from sourcepp import vpkpp


def run_vpkbuild(*arguments: str | Path, check: bool = True) -> subprocess.CompletedProcess[bytes]:
    result = subprocess.run(["vpkbuild", *arguments], capture_output=True, check=False)
    assert not check or result.returncode == 0, result.stderr.decode()
    return result


def read_entries(pack: Path) -> dict[str, bytes]:
    parsed_pack = check_vpk.Pack(pack)
    return {entry.path: parsed_pack.read(entry) for entry in parsed_pack.entries}


def check_with_readers(pack: Path, version: int, is_split: bool, is_signed: bool) -> None:
    """Runs only the checks that each reader supports for `version` and `is_split`."""
    expected = read_entries(pack)
    assert {file.filename: file.read() for file in srctools.vpk.VPK(pack)} == expected

    python_vpk = vpk.open(str(pack))
    assert version == 1 or python_vpk.verify()
    for path in expected:
        if "." in Path(path).name:
            assert python_vpk[path].verify(), path
            assert python_vpk[path].read() == expected[path], path

    sourcepp_pack = vpkpp.PackFile.open(str(pack))
    assert all(bytes(sourcepp_pack.read_entry(path) or b"") == data for path, data in expected.items())
    assert sourcepp_pack.verify_entry_checksums() == []
    if version == 2 and is_split:
        assert sourcepp_pack.verify_pack_file_checksum()
        assert sourcepp_pack.has_pack_file_signature == is_signed
        assert sourcepp_pack.verify_pack_file_signature()


def test_built_packs(archive: Path, temporary_directory: Path) -> None:
    with tarfile.open(archive) as tar:
        tar.extractall(temporary_directory / "hud", filter="data")
    (hud,) = (temporary_directory / "hud").iterdir()
    edge_cases = temporary_directory / "edge_cases"
    for name in ["README", "addoninfo.txt", "a.dx90.vtx", "#x/a b.res", "materials/A.VTF", "empty.txt"]:
        (edge_cases / name).parent.mkdir(parents=True, exist_ok=True)
        (edge_cases / name).write_text("" if name == "empty.txt" else name)
    run_vpkbuild("keygen", temporary_directory / "ci")

    for source, version, is_split in itertools.product([hud, edge_cases], [1, 2], [False, True]):
        pack = temporary_directory / f"{source.name}-v{version}-{is_split}" / ("hud_dir.vpk" if is_split else "hud.vpk")
        is_signed = version == 2
        lines = ["[[pack]]", f"output = '{pack}'", f"sources = '{source}'", f"version = {version}"]
        if is_split:
            lines.append("split_size = '2MiB'")
        if is_signed:
            lines.append("sign_key = 'ci.privatekey.vdf'")
        lines += ["[[pack.preload]]", "match = ['*.vmt', '*.res']", "bytes = 1000"]
        manifest = temporary_directory / "vpkbuild.toml"
        manifest.write_text("\n".join(lines))
        run_vpkbuild("-f", manifest)
        assert check_vpk.faults(pack, against=source, canonical=True, signed=is_signed) == []
        check_with_readers(pack, version, is_split, is_signed)
        print(f"ok {pack.relative_to(temporary_directory)}")


def test_sourcepp_packs(temporary_directory: Path) -> None:
    """Version 0 is headerless, and version 2 has zeros as the MD5 of its empty fraction table."""
    expected = {"readme": b"no extension", "sound/a.wav": b"in a directory"}
    for version, is_split in itertools.product([0, 1, 2], [False, True]):
        directory = temporary_directory / f"sourcepp-v{version}-{is_split}"
        directory.mkdir()
        pack = directory / ("a_dir.vpk" if is_split else "a.vpk")
        writer = vpkpp.VPK.create(str(pack), version)
        options = vpkpp.EntryOptions()
        options.vpk_save_to_directory = not is_split
        for path, data in expected.items():
            writer.add_entry_from_mem(path, data, options)
        assert writer.bake()
        run_vpkbuild("verify", directory / "*.vpk")
        assert {path: run_vpkbuild("cat", pack, path).stdout for path in expected} == expected
        print(f"ok {pack.relative_to(temporary_directory)}")


def read_expected_entry_counts(corpus: Path) -> dict[Path, int | None]:
    """Parses the table in the corpus's README. The count is None for a pack that must be rejected."""
    counts: dict[Path, int | None] = {}
    for names, count_texts in re.findall(
        r"^\| (\S+/.*\.vpk) \| \w+ \|(.*?)\|", (corpus / "README.md").read_text(), re.M
    ):
        directory, _, patterns = names.rpartition("/")
        packs = [path for pattern in patterns.split(", ") for path in sorted((corpus / directory).glob(pattern))]
        for pack, count_text in zip(packs, count_texts.split(", "), strict=True):
            counts[pack] = int(count_text.replace(",", "")) if count_text.strip() else None
    return counts


def test_corpus(corpus: Path, temporary_directory: Path) -> None:
    counts = read_expected_entry_counts(corpus)
    assert set(counts) == {path for path in corpus.rglob("*.vpk") if not re.search(r"_\d{3}$", path.stem)}
    for index, (pack, count) in enumerate(counts.items()):
        if count is None:
            assert b"Respawn" in run_vpkbuild("list", pack, check=False).stderr
            continue
        assert len(run_vpkbuild("list", pack).stdout.splitlines()) == count, pack
        report = json.loads(run_vpkbuild("verify", "--json", pack, check=False).stdout)
        failed_subjects = {check["subject"] for check in report["checks"] if check["status"] == "failed"}
        assert report["ok"] == (check_vpk.faults(pack) == []), pack
        assert (failed_subjects <= {"archives"}) == (check_vpk.faults(pack, directory_only=True) == []), pack
        is_signed = report["checks"][-1]["status"] == "ok"
        assert is_signed == (check_vpk.faults(pack, signed=True, directory_only=True) == []), pack

        output_directory = temporary_directory / str(index)
        assert (run_vpkbuild("extract", pack, "-o", output_directory, check=False).returncode == 0) == report["ok"]
        reference_pack = check_vpk.Pack(pack)
        available_entries = [
            entry
            for entry in reference_pack.entries
            if report["ok"] or not entry.length or entry.archive == check_vpk.EMBEDDED
        ]
        extracted = {
            os.path.relpath(path, output_directory): path.read_bytes()
            for path in output_directory.rglob("*")
            if path.is_file()
        }
        assert extracted == {entry.path: reference_pack.read(entry) for entry in available_entries}, pack
        print(f"ok {pack.relative_to(corpus)}")


if __name__ == "__main__":
    shared_directory = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as directory_name:
        test_built_packs(shared_directory / "trees/budhud.tar.xz", Path(directory_name))
        test_sourcepp_packs(Path(directory_name))
        test_corpus(shared_directory / "corpus", Path(directory_name))
