"""Builds the inspector as one HTML file. It needs `rustup target add wasm32-unknown-unknown`."""

import argparse
import base64
import hashlib
import json
import subprocess
from pathlib import Path
from string import Template

SOURCE_DIRECTORY = Path(__file__).resolve().parent
# In dependency order: the scripts share one global scope.
PAGE_SCRIPTS = [
    "format.js",
    "dom.js",
    "legend.js",
    "messages.js",
    "pack-index.js",
    "requests.js",
    "pack-list.js",
    "drop.js",
    "table.js",
    "checks.js",
    "overview.js",
    "details.js",
    "files.js",
    "fractions.js",
    "treemap-layout.js",
    "treemap.js",
    "archives.js",
    "tabs.js",
    "header.js",
    "app.js",
]
STYLE_SHEETS = ["page.css", "overview.css", "table.css", "maps.css"]


def compile_reader(cargo_flags: list[str]) -> bytes:
    command = ["cargo", "rustc", "--locked", "--profile", "inspector", "--example", "inspector"]
    command += ["--no-default-features", "--target", "wasm32-unknown-unknown"]
    command += ["--message-format", "json-render-diagnostics", *cargo_flags]
    messages = subprocess.check_output(command, cwd=SOURCE_DIRECTORY).splitlines()
    for message in messages:
        for artifact in json.loads(message).get("filenames", []):
            if artifact.endswith(".wasm"):
                return Path(artifact).read_bytes()
    raise SystemExit("cargo reported no .wasm artifact")


def read_source(name: str) -> str:
    return (SOURCE_DIRECTORY / name).read_text(encoding="utf-8")


def render_page(wasm: bytes) -> str:
    script = "\n".join(['"use strict";', *map(read_source, PAGE_SCRIPTS)])
    return Template(read_source("page.html")).substitute(
        script=script,
        script_hash="sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style="\n".join(map(read_source, STYLE_SHEETS)),
        worker=read_source("worker.js"),
        wasm=base64.b64encode(wasm).decode(),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("cargo_flags", nargs=argparse.REMAINDER, help="passed to cargo")
    arguments = parser.parse_args()
    arguments.output.write_bytes(render_page(compile_reader(arguments.cargo_flags)).encode())
