"""The measurements and their references.

Each suite takes one project for each binary, and a run count. The references use the first project.
"""

import itertools
import json
import os
import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from measure import Job, Reference, compare_jobs, get_run_order, print_result, print_row, recreate_directory
from project import SINGLE_PACK_NAME, SPLIT_PACK_NAME, Project
from trees import RACY_WINDOW_SECONDS

MAX_TAR_RATIOS = {"mod": 1.1, "hud": 1.5, "tiny": 0.65, "huge": 1.8}
# Long enough that the watcher handles each save as a separate batch.
SAVE_INTERVAL_SECONDS = 0.2
SAVES_PER_RUN = 8
# The target for larger trees is relative to the latency on `mod`.
watch_latency_by_tree: dict[str, float] = {}


def compare_cold_builds(
    projects: list[Project], run_count: int, name: str, manifest_text: str, *references: Reference
) -> None:
    compare_jobs(run_count, [project.create_cold_job(name, manifest_text) for project in projects], *references)


def verify_packs(projects: list[Project], name: str = SPLIT_PACK_NAME) -> None:
    for project in projects:
        project.verify_pack(name)


def measure_split_build(projects: list[Project], run_count: int) -> None:
    first = projects[0]
    references = [Reference(first.create_tar_job(), max_ratio=MAX_TAR_RATIOS.get(first.tree.name))]
    if first.tree.name == "mod":
        references.append(Reference(first.create_sourcepp_job(), min_speedup=10))
    compare_cold_builds(projects, run_count, "cold, split v2", first.format_manifest(), *references)
    verify_packs(projects)


def measure_single_file_builds(projects: list[Project], run_count: int) -> None:
    first = projects[0]
    md5sum = Reference(first.create_md5sum_job(), max_ratio=1.3)
    vpk_job = replace(first.create_vpk_job("-c", first.tree, first.single_pack), prepare=first.clear_outputs)
    manifest_text = first.format_manifest(output=SINGLE_PACK_NAME)
    compare_cold_builds(
        projects, run_count, "cold, single v2", manifest_text, md5sum, Reference(vpk_job, min_speedup=2)
    )
    verify_packs(projects, SINGLE_PACK_NAME)

    tar = Reference(first.create_tar_job(), max_ratio=1.1)
    manifest_text = first.format_manifest("version = 1", SINGLE_PACK_NAME)
    compare_cold_builds(projects, run_count, "cold, single v1", manifest_text, tar)
    verify_packs(projects, SINGLE_PACK_NAME)


@contextmanager
def create_file_editor(project: Project) -> Iterator[Callable[[], None]]:
    """Yields a function that appends to the next small source file, and restores all files on exit."""
    sample = random.Random(1).sample(project.source_files, 200)
    original_sizes = {path: size for path in sample if (size := path.stat().st_size) < 2000}
    paths = itertools.cycle(original_sizes)

    def edit_file() -> None:
        with next(paths).open("ab") as file:
            file.write(b"\n")

    try:
        yield edit_file
    finally:
        for path, size in original_sizes.items():
            os.truncate(path, size)
        time.sleep(RACY_WINDOW_SECONDS)


def create_edit_jobs(
    projects: list[Project], name: str, manifest_text: str, edit_file: Callable[[], None]
) -> list[Job]:
    def prepare(job: Job) -> None:
        # The binaries share the tree. Without this build, each would time the other's edit too.
        if len(projects) > 1:
            job.run()
        edit_file()

    jobs = [project.create_rebuild_job(name, manifest_text) for project in projects]
    return [replace(job, prepare=partial(prepare, job)) for job in jobs]


def measure_rebuilds(projects: list[Project], run_count: int) -> None:
    first = projects[0]
    is_mod = first.tree.name == "mod"
    manifest_text = first.format_manifest()
    jobs = [project.create_rebuild_job("nothing changed", manifest_text) for project in projects]
    compare_jobs(run_count * 3, jobs, Reference(first.create_find_job(), max_ratio=1.0 if is_mod else None))
    if not is_mod:
        return

    with create_file_editor(first) as edit_file:
        jobs = create_edit_jobs(projects, "one small file changes size", manifest_text, edit_file)
        compare_jobs(run_count * 5, jobs, Reference(first.create_find_job(), max_ratio=2))
        # The last edit came after one binary's last build.
        if len(jobs) > 1:
            for job in jobs:
                job.run()
        verify_packs(projects)
        single_manifest_text = first.format_manifest(output=SINGLE_PACK_NAME)
        jobs = create_edit_jobs(projects, "an edit in a single-file pack", single_manifest_text, edit_file)
        compare_jobs(run_count, jobs, Reference(first.create_md5sum_job()))

    def touch_sources() -> None:
        for path in first.source_files:
            os.utime(path)

    jobs = [project.create_rebuild_job("all mtimes changed", manifest_text, touch_sources) for project in projects]
    expected_mtimes = [project.split_pack.stat().st_mtime_ns for project in projects]
    compare_jobs(run_count, jobs, Reference(first.create_tar_job(clears_outputs=False), max_ratio=0.7))
    assert [project.split_pack.stat().st_mtime_ns for project in projects] == expected_mtimes
    time.sleep(RACY_WINDOW_SECONDS)


@dataclass
class Watcher:
    process_id: int
    events: Iterator[str]

    def measure_latency(self, edit_file: Callable[[], None]) -> float:
        start = time.perf_counter()
        edit_file()
        assert next(self.events) == "built"
        return time.perf_counter() - start

    def get_resident_mib(self) -> int:
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) // 1024


@contextmanager
def start_watcher(project: Project) -> Iterator[Watcher]:
    """Waits for the first build, and verifies the pack on exit."""
    command = project.create_command("watch", project.format_manifest(), "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        events = (json.loads(line)["event"] for line in process.stdout)
        try:
            assert "watching" in events
            os.sync()
            yield Watcher(process.pid, events)
        finally:
            process.terminate()
        process.wait()
    project.verify_pack()


def measure_watch_latency(projects: list[Project], run_count: int, edit_file: Callable[[], None]) -> None:
    tree_name = projects[0].tree.name
    latencies: list[list[float]] = [[] for _ in projects]
    resident_mibs = [0 for _ in projects]
    # Two watchers on one tree would compete for the cores, so the binaries alternate in short sessions.
    session_count = run_count if len(projects) > 1 else 1
    for session_index in range(session_count):
        for index in get_run_order(len(projects), session_index):
            with start_watcher(projects[index]) as watcher:
                for _ in range(SAVES_PER_RUN * run_count // session_count):
                    time.sleep(SAVE_INTERVAL_SECONDS)
                    latencies[index].append(watcher.measure_latency(edit_file))
                resident_mibs[index] = max(resident_mibs[index], watcher.get_resident_mib())

    medians = [statistics.median(times) for times in latencies]
    find = Reference(projects[0].create_find_job(), max_ratio=1.5 if tree_name == "mod" else None)
    find_seconds = statistics.median(find.job.measure_seconds() for _ in range(run_count * 3))
    comparisons = [find.format_comparison(medians[0], find_seconds)]
    if "mod" in watch_latency_by_tree:
        mod = Reference(Job("on mod", []), max_ratio=2.5)
        comparisons.append(mod.format_comparison(medians[0], watch_latency_by_tree["mod"]))
    watch_latency_by_tree[tree_name] = medians[0]
    print_result(f"{tree_name}: watch, save to published", medians, resident_mibs, comparisons)


def measure_watch_memory(projects: list[Project], edit_file: Callable[[], None]) -> None:
    cells = [f"{projects[0].tree.name}: watch, 1,000 rebuilds"]
    for project in projects:
        resident_mibs = []
        with start_watcher(project) as watcher:
            for index in range(1000):
                # Without a pause, an edit after every publish is a feedback loop, which stops the watcher.
                if index % 8 == 0:
                    time.sleep(SAVE_INTERVAL_SECONDS)
                watcher.measure_latency(edit_file)
                resident_mibs.append(watcher.get_resident_mib())
        initial_mib = statistics.median(resident_mibs[:100])
        final_mib = statistics.median(resident_mibs[-100:])
        cells += ["", str(max(resident_mibs)), f"{initial_mib:.0f} MiB at the start, {final_mib:.0f} at the end"]
    print_row(*cells)


def measure_watch(projects: list[Project], run_count: int) -> None:
    for project in projects:
        project.build_split_pack()
    with create_file_editor(projects[0]) as edit_file:
        measure_watch_latency(projects, run_count, edit_file)
        if projects[0].tree.name == "mod":
            measure_watch_memory(projects, edit_file)


def measure_reads(projects: list[Project], run_count: int) -> None:
    def create_jobs(name: str, *arguments: str | Path) -> list[Job]:
        """Each binary gets its own pack as the last argument."""
        return [Job(f"{tree.name}: {name}", [project.binary, *arguments, project.split_pack]) for project in projects]

    first = projects[0]
    tree = first.tree
    is_mod = tree.name == "mod"
    for project in projects:
        project.build_split_pack()
    references = [Reference(first.create_vpk_job("-t", first.split_pack), min_speedup=3)] if is_mod else []
    compare_jobs(run_count, create_jobs("verify", "verify"), *references)

    directories = [project.output_directory / "files" for project in projects]
    jobs = [
        Job(job.name, [*job.command, "-o", directory], partial(recreate_directory, directory))
        for job, directory in zip(create_jobs("extract", "extract"), directories, strict=True)
    ]
    copy_job = Job("cp -r", ["cp", "-r", tree, directories[0]], jobs[0].prepare)
    compare_jobs(run_count, jobs, Reference(copy_job, max_ratio=0.6 if is_mod else None))
    for directory in directories:
        subprocess.run(["diff", "-r", tree, directory], check=True)
    if not is_mod:
        return

    find = Reference(first.create_find_job())
    vpk = Reference(first.create_vpk_job("-l", first.split_pack), min_speedup=10)
    compare_jobs(run_count * 3, create_jobs("list", "list"), vpk)
    compare_jobs(run_count * 3, create_jobs("info --json", "info", "--json"), find)
    jobs = [replace(job, command=[*job.command, job.command[-1]]) for job in create_jobs("diff of two packs", "diff")]
    compare_jobs(run_count * 3, jobs, find)
    jobs = [replace(job, command=[*job.command, tree]) for job in create_jobs("diff with a directory", "diff")]
    compare_jobs(run_count, jobs, Reference(first.create_tar_job(clears_outputs=False)))


def measure_library(projects: list[Project], _run_count: int) -> None:
    projects[0].build_split_pack()
    subprocess.run(["cargo", "bench", "--locked", "-q", "--bench", "library", "--", projects[0].split_pack], check=True)


def measure_features(projects: list[Project], run_count: int) -> None:
    first = projects[0]
    plain_build = Reference(replace(first.create_cold_job("", first.format_manifest()), name="a plain cold build"))
    key = Path("tests/e2e/test.privatekey.vdf").resolve()
    directories = sorted({path.parent.relative_to(first.tree) for path in first.source_files})
    globs = [f"{directory}/*.vmt" for directory in directories[:500]] + [f"*_{index}.*" for index in range(500)]
    rules = "".join(f"[[pack.preload]]\nmatch = '{glob}'\nbytes = 100\n" for glob in globs)
    for name, keys in [
        ("signed", f"sign_key = '{key}'"),
        ("dedup", "dedup = true"),
        ("preload 4 KiB of every file", "[[pack.preload]]\nmatch = '*'\nbytes = 4096"),
        ("1,000 rules", rules),
    ]:
        compare_cold_builds(projects, run_count, name, first.format_manifest(keys), plain_build)
        verify_packs(projects)

    source_project = replace(first, scratch_directory=first.scratch_directory / "source")
    recreate_directory(source_project.scratch_directory)
    source_project.build_split_pack()
    manifest_text = first.format_manifest(source=source_project.split_pack)
    compare_cold_builds(projects, run_count, "a pack as the source", manifest_text, plain_build)
    verify_packs(projects)
    source_project.clear_outputs()

    copy_job = Job("cp -r", ["cp", "-r", first.tree, first.output_directory], first.clear_outputs)
    manifest_text = first.format_manifest("loose = [{ match = ['*', '!*.txt'] }]")
    compare_cold_builds(projects, run_count, "all but scripts loose", manifest_text, Reference(copy_job))


def measure_uncached_build(projects: list[Project], run_count: int) -> None:
    def evict_sources(project: Project) -> None:
        project.clear_outputs()
        for path in project.source_files:
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    jobs = []
    for project in projects:
        job = project.create_cold_job("cold, sources not in the page cache", project.format_manifest())
        jobs.append(replace(job, prepare=partial(evict_sources, project)))
    compare_jobs(run_count, jobs, Reference(replace(projects[0].create_tar_job(), prepare=jobs[0].prepare)))


def measure_thread_scaling(projects: list[Project], run_count: int) -> None:
    """With T(2) / T(1) = r, Amdahl's law gives a serial share of 2r - 1."""
    for name, keys in [("cold", ""), ("cold, one archive", "split_size = '2047MiB'")]:
        manifest_text = projects[0].format_manifest(keys)
        jobs = [project.create_cold_job(f"{name}, 2 threads", manifest_text, "-j", "2") for project in projects]
        serial_job = replace(projects[0].create_cold_job("", manifest_text, "-j", "1"), name="1 thread")
        compare_jobs(run_count, jobs, Reference(serial_job))


def measure_many_packs(projects: list[Project], run_count: int) -> None:
    first = projects[0]
    manifest_text = "".join(first.format_manifest(output=f"pak{index}.vpk") for index in range(50))
    one_pack_job = replace(first.create_cold_job("", first.format_manifest(output=SINGLE_PACK_NAME)), name="one pack")
    compare_cold_builds(projects, run_count, "50 packs, cold", manifest_text, Reference(one_pack_job))
    jobs = [project.create_rebuild_job("50 packs, nothing changed", manifest_text) for project in projects]
    compare_jobs(run_count, jobs, Reference(first.create_find_job()))


SUITES: dict[str, Callable[[list[Project], int], None]] = {
    "cold": measure_split_build,
    "single": measure_single_file_builds,
    "rebuilds": measure_rebuilds,
    "watch": measure_watch,
    "read": measure_reads,
    "library": measure_library,
    "features": measure_features,
    "cores": measure_thread_scaling,
    "evicted": measure_uncached_build,
    "many_packs": measure_many_packs,
}
DEFAULT_SUITES_BY_TREE = {
    "mod": ["cold", "single", "rebuilds", "watch", "read", "library", "features", "cores", "evicted"],
    "hud": ["cold", "many_packs"],
    "tiny": ["cold", "rebuilds"],
    "huge": ["cold", "read"],
    "flat": ["cold", "rebuilds"],
    "deep": ["cold", "rebuilds"],
    "game": ["cold", "rebuilds", "watch"],
}
