"""Runs action.yml against a simulated cache. VPKBUILD_BINARY is what `cargo install` installs."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from action_runner import Cache, Job, StepError

REPOSITORY = Path(__file__).resolve().parent.parent
BINARY = os.environ["VPKBUILD_BINARY"]
MANIFEST = """
[[pack]]
output = "dist/hud.vpk"
sources = "hud"

[[pack]]
output = "dist/sounds.vpk"
sources = "sounds"
"""
# Like cargo, it builds in the package's directory unless it has --target-dir.
CARGO_SCRIPT = """
echo "$*" >>"$(dirname "$0")/cargo.log"
while [ $# -gt 0 ]; do
    case $1 in --root) root=$2 ;; --path) package=$2 ;; --target-dir) target=$2 ;; esac
    shift
done
mkdir -p "$root/bin" "${target:-$package/target}"
printf '#!/bin/sh\\nexec "$VPKBUILD_BINARY" "$@"\\n' >"$root/bin/vpkbuild"
chmod +x "$root/bin/vpkbuild"
"""


class ActionTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="action test ")))
        self.workspace = self.root / "workspace"
        self.cache = Cache(self.root / "cache")
        self.run_count = 0
        self.action_directory = self.root / "action"
        for name in ["src", ".github"]:
            shutil.copytree(REPOSITORY / name, self.action_directory / name)
        for name in ["action.yml", "Cargo.toml", "Cargo.lock"]:
            shutil.copy(REPOSITORY / name, self.action_directory)
        self.write_tool("rustup", "")
        self.write_tool("cargo", CARGO_SCRIPT)

    def write_tool(self, name: str, script: str) -> None:
        path = self.root / "tools" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}")
        path.chmod(0o755)

    def write_file(self, path: str, text: str) -> None:
        (self.workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (self.workspace / path).write_text(text)

    def start_job(self, hud_text: str = "1", manifest: str = MANIFEST, **matrix: str) -> Job:
        """Starts on a new runner with a fresh checkout. Only the cache remains from earlier jobs."""
        runner_temp = self.root / "temp"
        for directory in [self.workspace, runner_temp]:
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
        self.write_file("vpkbuild.toml", manifest)
        self.write_file("hud/a.txt", hud_text)
        self.write_file("sounds/a.txt", "sound")
        self.run_count += 1
        environment = {"PATH": f"{self.root / 'tools'}:{os.environ['PATH']}"}
        return Job(self.action_directory, self.workspace, runner_temp, self.cache, environment, self.run_count, matrix)

    def run_vpkbuild(self, *args: str) -> str:
        return subprocess.check_output([BINARY, *args], cwd=self.workspace, text=True)

    def read_hud_text(self) -> str:
        return self.run_vpkbuild("cat", "dist/hud.vpk", "a.txt")

    def get_pack_mtimes(self) -> dict[str, int]:
        return {path.name: path.stat().st_mtime_ns for path in self.workspace.glob("dist/*.vpk")}

    def count_installs(self) -> int:
        return len((self.root / "tools/cargo.log").read_text().splitlines())

    def test_a_second_use_in_a_job_keeps_the_packs_of_the_first(self) -> None:
        for text in ["old", "new"]:
            job = self.start_job(text)
            job.run_action({"args": "hud"})
            job.run_action({"args": "sounds"})
            self.assertEqual(self.read_hud_text(), text)
        self.assertEqual(self.count_installs(), 1)

    def test_check_accepts_current_committed_packs(self) -> None:
        self.start_job("old").run_action({})
        job = self.start_job("new")
        self.run_vpkbuild("build")
        job.run_action({"args": "--check"})
        self.assertEqual(self.read_hud_text(), "new")

    def test_check_rejects_stale_committed_packs(self) -> None:
        self.start_job("new").run_action({})
        job = self.start_job("old")
        self.run_vpkbuild("build")
        self.write_file("hud/a.txt", "new")
        with self.assertRaisesRegex(StepError, "hud"):
            job.run_action({"args": "--check"})
        self.assertEqual(self.read_hud_text(), "old")

    def test_a_matrix_job_has_only_its_own_pack(self) -> None:
        for name in ["hud", "sounds", "hud"]:
            self.start_job(pack=name).run_action({"args": name})
            self.assertEqual(list(self.get_pack_mtimes()), [f"{name}.vpk"])

    def test_only_an_unchanged_pack_keeps_its_mtime(self) -> None:
        self.start_job("red 1", color="red").run_action({})
        old_mtimes = self.get_pack_mtimes()
        self.start_job("blue", color="blue").run_action({})
        self.start_job("red 2", color="red").run_action({})
        new_mtimes = self.get_pack_mtimes()
        self.assertEqual(new_mtimes["sounds.vpk"], old_mtimes["sounds.vpk"])
        self.assertGreater(new_mtimes["hud.vpk"], old_mtimes["hud.vpk"])

    def test_args_can_span_lines(self) -> None:
        self.start_job().run_action({"args": "hud\r\n--out-dir\tout\n"})
        self.assertEqual([path.name for path in self.workspace.glob("out/dist/*.vpk")], ["hud.vpk"])

    def test_inputs_are_never_shell_code(self) -> None:
        name = "-$(id>expanded),`id>expanded`;'\"*"
        job = self.start_job()
        self.write_file(f"{name}.toml", MANIFEST)
        job.run_action({"manifest": f"{name}.toml", "args": f"--out-dir={name}", "outputs": f"missing\n{name}\n"})
        self.assertTrue((self.workspace / name / "dist/hud.vpk").exists())
        self.assertEqual(list(self.root.rglob("expanded")), [])

    def test_the_key_comes_from_the_input_or_else_from_the_job(self) -> None:
        key = (REPOSITORY / "tests/e2e/test.privatekey.vdf").read_text()
        for input_key, job_key in [(key, "not a key"), ("", key)]:
            job = self.start_job(manifest=f"[defaults]\nsign_key.env = 'VPKBUILD_SIGN_KEY'\n{MANIFEST}")
            job.environment["VPKBUILD_SIGN_KEY"] = job_key
            job.run_action({"sign-key": input_key})
            self.assertRegex(self.run_vpkbuild("verify", "dist/hud.vpk"), r"ok +signature")

    def test_each_glibc_version_has_its_own_binary(self) -> None:
        for version in ["2.39", "2.35", "2.39"]:
            self.write_tool("getconf", f"echo glibc {version}")
            self.start_job().run_action({})
        self.assertEqual(self.count_installs(), 2)

    def test_a_cache_miss_writes_nothing_in_the_action_directory(self) -> None:
        self.start_job().run_action({})
        self.assertFalse((self.action_directory / "target").exists())


if __name__ == "__main__":
    unittest.main()
