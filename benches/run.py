"""Generates asset trees, installs the peers, and times vpkbuild against the peers and the floors.

It needs Linux, GNU time, and 45 GiB of disk for all the trees.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import print_header, recreate_directory
from project import Project
from suites import DEFAULT_SUITES_BY_TREE, SUITES
from trees import generate_tree

REPOSITORY_ROOT = Path(__file__).resolve().parent.parent


def install_peers(directory: Path) -> Path:
    """Copies the requirements last, so that a failed or outdated install is repeated."""
    requirements = REPOSITORY_ROOT / "benches/peers.txt"
    marker = directory / requirements.name
    if not marker.exists() or marker.read_text() != requirements.read_text():
        subprocess.run([sys.executable, "-m", "venv", "--clear", directory], check=True)
        subprocess.run([directory / "bin/pip", "install", "-q", "-r", requirements], check=True)
        shutil.copy(requirements, marker)
    return directory / "bin"


def parse_binary(text: str) -> Path:
    if not Path(text).is_file() or not os.access(text, os.X_OK):
        raise argparse.ArgumentTypeError(f"{text} is not an executable file")
    return Path(text).resolve()


def parse_selection(text: str) -> tuple[str, str]:
    tree_name, _, suite_name = text.partition(":")
    if tree_name not in DEFAULT_SUITES_BY_TREE:
        raise argparse.ArgumentTypeError(f"tree {tree_name!r} is not one of {', '.join(DEFAULT_SUITES_BY_TREE)}")
    if suite_name and suite_name not in SUITES:
        raise argparse.ArgumentTypeError(f"suite {suite_name!r} is not one of {', '.join(SUITES)}")
    return tree_name, suite_name


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("selections", nargs="*", type=parse_selection, metavar="TREE[:SUITE]", help="default: all")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, help="holds the trees and peers; an existing tree is reused and edited")
    parser.add_argument(
        "--binary", type=parse_binary, metavar="PATH", help="time this binary; skips the release build and library rows"
    )
    parser.add_argument("--compare", type=parse_binary, metavar="PATH", help="also time this binary, in alternation")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    work_directory = (arguments.work or REPOSITORY_ROOT / f"target/bench/seed{arguments.seed}").resolve()
    scratch_directory = work_directory / "scratch"
    os.chdir(REPOSITORY_ROOT)
    if not arguments.binary:
        subprocess.run(["cargo", "build", "--release", "--locked", "-q"], check=True)
    peer_bin_directory = install_peers(work_directory / "peers")

    binaries = [arguments.binary or REPOSITORY_ROOT / "target/release/vpkbuild"]
    if arguments.compare:
        binaries.append(arguments.compare)
    # `cargo bench` replaces target/release/vpkbuild with a build that has fault hooks, so copies are timed.
    recreate_directory(scratch_directory)
    binaries = [shutil.copy(binary, scratch_directory / f"vpkbuild{index}") for index, binary in enumerate(binaries)]

    print_header(len(binaries))
    for tree_name, selected_suite in arguments.selections or [(name, "") for name in DEFAULT_SUITES_BY_TREE]:
        tree = work_directory / tree_name
        if not tree.exists():
            generate_tree(tree_name, tree, arguments.seed)
        projects = [Project(tree, binary.with_suffix(".work"), binary, peer_bin_directory) for binary in binaries]
        for project in projects:
            recreate_directory(project.scratch_directory)
        for suite_name in [selected_suite] if selected_suite else DEFAULT_SUITES_BY_TREE[tree_name]:
            if suite_name == "library" and arguments.binary and not selected_suite:
                continue
            SUITES[suite_name](projects, arguments.runs)
    shutil.rmtree(scratch_directory)


if __name__ == "__main__":
    main()
