"""A source tree and one vpkbuild binary, with the jobs that the binary, the peers and the floors run on the tree."""

import hashlib
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from measure import Job, recreate_directory

SPLIT_PACK_NAME = "pak_dir.vpk"
SINGLE_PACK_NAME = "pak.vpk"
SOURCEPP_SCRIPT = """
import sys
from sourcepp import vpkpp
pack, options = vpkpp.VPK.create(sys.argv[2], 2), vpkpp.BakeOptions()
pack.add_directory("", sys.argv[1])
options.vpk_generate_md5_entries = True
assert pack.bake("", options)
"""


@dataclass
class Project:
    """vpkbuild refuses to overwrite another manifest's outputs, so each build job clears the output directory first."""

    tree: Path
    scratch_directory: Path
    binary: Path
    peer_bin_directory: Path

    @property
    def output_directory(self) -> Path:
        return self.scratch_directory / "out"

    @property
    def split_pack(self) -> Path:
        return self.output_directory / SPLIT_PACK_NAME

    @property
    def single_pack(self) -> Path:
        return self.output_directory / SINGLE_PACK_NAME

    @cached_property
    def source_files(self) -> list[Path]:
        return sorted(Path(directory, name) for directory, _, names in os.walk(self.tree) for name in names)

    def clear_outputs(self) -> None:
        recreate_directory(self.output_directory)

    def format_manifest(self, keys: str = "", output: str = SPLIT_PACK_NAME, source: Path | None = None) -> str:
        return f"[[pack]]\noutput = '{output}'\nsources = '{source or self.tree}'\n{keys}"

    def create_command(self, subcommand: str, manifest_text: str, *arguments: str) -> list[str | Path]:
        manifest = self.scratch_directory / f"{hashlib.sha256(manifest_text.encode()).hexdigest()[:16]}.toml"
        manifest.write_text(manifest_text)
        directories = [f"--out-dir={self.output_directory}", f"--cache-dir={self.output_directory / 'cache'}"]
        return [self.binary, subcommand, "-f", manifest, *directories, *arguments]

    def create_cold_job(self, name: str, manifest_text: str, *arguments: str) -> Job:
        command = self.create_command("build", manifest_text, *arguments)
        return Job(f"{self.tree.name}: {name}", command, self.clear_outputs)

    def create_rebuild_job(self, name: str, manifest_text: str, prepare: Callable[[], object] = lambda: None) -> Job:
        """Runs the first build now."""
        job = self.create_cold_job(name, manifest_text)
        self.clear_outputs()
        job.run()
        return replace(job, prepare=prepare)

    def build_split_pack(self) -> None:
        self.create_rebuild_job("first build", self.format_manifest())

    def verify_pack(self, name: str = SPLIT_PACK_NAME) -> None:
        """Requires that the pack passes every check and equals the tree."""
        subprocess.run([self.binary, "verify", "-q", self.output_directory / name], check=True)
        subprocess.run([self.binary, "diff", "-q", self.output_directory / name, self.tree], check=True)

    def create_tar_job(self, clears_outputs: bool = True) -> Job:
        archive = self.output_directory / "floor.tar"

        def prepare() -> None:
            if clears_outputs:
                self.clear_outputs()
            archive.unlink(missing_ok=True)

        return Job("tar", ["tar", "cf", archive, "-b", "2048", "-C", self.tree, "."], prepare)

    def create_find_job(self) -> Job:
        return Job("find", ["find", self.tree, "-type", "f", "-size", "+999G"])

    def create_md5sum_job(self) -> Job:
        return Job("md5sum", ["md5sum", self.single_pack])

    def create_sourcepp_job(self) -> Job:
        python = self.peer_bin_directory / "python"
        return Job("sourcepp", [python, "-c", SOURCEPP_SCRIPT, self.tree, self.split_pack], self.clear_outputs)

    def create_vpk_job(self, *arguments: str | Path) -> Job:
        return Job("vpk", [self.peer_bin_directory / "vpk", *arguments])
