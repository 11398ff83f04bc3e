"""The packs that the inspector's browser tests open."""

import json
import shutil
import struct
import subprocess
import tarfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

MANIFEST = """
[defaults]
sources = "{source}"
[[pack]]
output = "packs/budhud.vpk"
[[pack]]
output = "packs/hud_dir.vpk"
split_size = "2MiB"
align = 512
sign_key = "hud.privatekey.vdf"
preload = [{{ match = "*.vmt", bytes = 1000 }}]
"""


def run_vpkbuild(*arguments: str | Path) -> Any:  # noqa: ANN401
    """The JSON document includes any errors."""
    return json.loads(subprocess.run(["vpkbuild", "--json", *arguments], capture_output=True, check=False).stdout)


def build_hud_packs(hud_archive: Path, directory: Path) -> Path:
    """Returns a directory with the single-file budhud.vpk, and the signed hud_dir.vpk and its archives."""
    with tarfile.open(hud_archive) as tar:
        tar.extractall(directory / "source", filter="data")
    (directory / "vpkbuild.toml").write_text(MANIFEST.format(source=next((directory / "source").iterdir())))
    run_vpkbuild("keygen", directory / "hud")
    assert run_vpkbuild("-f", directory)["ok"]
    return directory / "packs"


def build_pack(pack: Path, files: Mapping[str, bytes], settings: str = "") -> Path:
    """`settings` is TOML for the pack's table in the manifest."""
    project = pack.with_suffix(".project")
    for name, content in files.items():
        (project / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (project / "source" / name).write_bytes(content)
    (project / "vpkbuild.toml").write_text(f"[[pack]]\nsources = 'source'\noutput = 'out/{pack.name}'\n{settings}")
    result = run_vpkbuild("-f", project)
    assert result["ok"], result
    for output in (project / "out").glob("*.vpk"):
        output.rename(pack.with_name(output.name))
    shutil.rmtree(project)
    return pack


def write_sparse_pack(pack: Path, entry_count: int, entry_size: int) -> Path:
    """Writes a v1 pack of zero-filled entries, 100 to a directory."""
    crc = zlib.crc32(bytes(entry_size))
    tree = bytearray(b"vtf\0")
    for directory_index, first_index in enumerate(range(0, entry_count, 100)):
        tree += f"materials/set{directory_index % 40}/part{directory_index}\0".encode()
        for entry_index in range(first_index, min(first_index + 100, entry_count)):
            tree += f"file{entry_index}\0".encode()
            tree += struct.pack("<IHHIIH", crc, 0, 0x7FFF, entry_index * entry_size, entry_size, 0xFFFF)
        tree += b"\0"
    tree += b"\0\0"
    with pack.open("wb") as file:
        file.write(struct.pack("<3I", 0x55AA1234, 1, len(tree)) + tree)
        file.truncate(file.tell() + entry_count * entry_size)
    return pack


def list_archives(directory_file: Path) -> list[Path]:
    return sorted(directory_file.parent.glob(directory_file.name.replace("_dir.vpk", "_[0-9]*.vpk")))


def copy_to_subdirectory(file: Path, name: str) -> Path:
    (file.parent / name).mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(file, file.parent / name))


def flip_middle_bit(file: Path) -> Path:
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    return file
