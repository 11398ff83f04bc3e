"""Runs the steps of a composite GitHub Action, with a directory in place of the cache service."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

MAX_KEY_LENGTH = 512
Step = dict[str, Any]


class StepError(Exception):
    """A step failed. The message is its output."""


@dataclass
class CacheEntry:
    key: str
    # As on GitHub, an entry matches only a request for the same paths.
    paths: list[Path]
    directory: Path


class Cache:
    """The entries of one repository. They are immutable, and a restore overwrites existing files."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.entries: list[CacheEntry] = []

    def restore(self, paths: list[Path], key: str, restore_keys: list[str]) -> str | None:
        """Returns the key of the restored entry: the exact match, or else the newest with a matching prefix."""
        if "," in key or len(key) > MAX_KEY_LENGTH:
            raise StepError(f"invalid cache key: {key}")
        entries = [entry for entry in reversed(self.entries) if entry.paths == paths]
        matches = [entry for entry in entries if entry.key == key]
        matches += [entry for prefix in [key, *restore_keys] for entry in entries if entry.key.startswith(prefix)]
        if not matches:
            return None
        for index, path in enumerate(paths):
            copy_if_present(matches[0].directory / str(index), path)
        return matches[0].key

    def save(self, paths: list[Path], key: str) -> None:
        if any(entry.key == key and entry.paths == paths for entry in self.entries):
            return
        entry = CacheEntry(key, paths, self.directory / str(len(self.entries)))
        for index, path in enumerate(paths):
            copy_if_present(path, entry.directory / str(index))
        self.entries.append(entry)


@dataclass
class Job:
    action_directory: Path
    workspace: Path
    runner_temp: Path
    cache: Cache
    environment: dict[str, str]
    run_id: int
    matrix: dict[str, str]

    def run_action(self, inputs: dict[str, str]) -> None:
        action = yaml.safe_load((self.action_directory / "action.yml").read_text())
        context = {f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in action["inputs"].items()}
        context |= {
            "github.job": "pack",
            "github.workflow": "Pack",
            "runner.temp": str(self.runner_temp),
            "toJSON(matrix)": json.dumps(self.matrix, indent=2),
        }
        for step in action["runs"]["steps"]:
            if "if" in step and not evaluate_condition(step["if"], context):
                continue
            outputs = self.run_script(step, context) if "run" in step else self.run_cache_step(step, context)
            context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
            context[f"steps.{step.get('id')}.outcome"] = "success"

    def run_script(self, step: Step, context: dict[str, str]) -> dict[str, str]:
        with tempfile.NamedTemporaryFile("r") as output_file:
            environment = {
                **os.environ,
                **self.environment,
                "GITHUB_ACTION_PATH": str(self.action_directory),
                "GITHUB_OUTPUT": output_file.name,
                "GITHUB_PATH": str(self.runner_temp / "path"),
                "GITHUB_RUN_ATTEMPT": "1",
                "GITHUB_RUN_ID": str(self.run_id),
                "RUNNER_ARCH": "X64",
                "RUNNER_OS": "Linux",
                "RUNNER_TEMP": str(self.runner_temp),
                **{name: expand_expressions(value, context) for name, value in step.get("env", {}).items()},
            }
            script = expand_expressions(step["run"], context)
            command = [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
            result = subprocess.run(command, cwd=self.workspace, env=environment, capture_output=True, text=True)
            if result.returncode != 0:
                raise StepError(result.stdout + result.stderr)
            return dict(line.split("=", 1) for line in output_file.read().splitlines())

    def run_cache_step(self, step: Step, context: dict[str, str]) -> dict[str, str]:
        arguments = {name: expand_expressions(value, context) for name, value in step["with"].items()}
        paths = [self.workspace / line for line in arguments["path"].splitlines()]
        key = arguments["key"]
        match step["uses"].split("@")[0]:
            case "actions/cache/restore":
                restored_key = self.cache.restore(paths, key, arguments.get("restore-keys", "").splitlines())
                return {"cache-hit": json.dumps(restored_key == key)} if restored_key else {}
            case "actions/cache/save":
                self.cache.save(paths, key)
                return {}
            case name:
                raise ValueError(f"{name} is not simulated")


def copy_if_present(source: Path, destination: Path) -> None:
    if source.exists():
        shutil.copytree(source, destination, dirs_exist_ok=True)


def get_context_value(name: str, context: dict[str, str]) -> str:
    """A skipped step's values are empty. Any other unknown name is a `KeyError`."""
    return context.get(name, "") if name.startswith("steps.") else context[name]


def expand_expressions(text: str, context: dict[str, str]) -> str:
    return re.sub(r"\$\{\{ (.+?) \}\}", lambda match: get_context_value(match[1], context), text)


def evaluate_condition(condition: str, context: dict[str, str]) -> bool:
    """Supports comparisons with a string, joined by `&&`."""
    for comparison in condition.split(" && "):
        match = re.fullmatch(r"(\S+) ([=!]=) '(.*)'", comparison)
        if not match:
            raise ValueError(f"the condition {comparison} is not simulated")
        if (get_context_value(match[1], context) == match[3]) != (match[2] == "=="):
            return False
    return True
