"""Times whole processes in alternation, and prints each comparison as a row of a Markdown table."""

import mmap
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


def touch_free_memory() -> None:
    """A virtual machine returns idle pages to its host, and the next process that faults them in is much slower."""
    with mmap.mmap(-1, 3 << 30, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[:: mmap.PAGESIZE] = bytes(len(memory) // mmap.PAGESIZE)


@dataclass
class Job:
    name: str
    command: Sequence[str | Path]
    prepare: Callable[[], object] = lambda: None

    def run(self, wrapper: Sequence[str] = ()) -> None:
        command = [*wrapper, *self.command]
        result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if result.returncode != 0:
            raise SystemExit(f"{self.name}: {self.command[0]} failed: {result.stderr.decode()}")

    def measure_seconds(self, wrapper: Sequence[str] = ()) -> float:
        self.prepare()
        os.sync()
        touch_free_memory()
        start = time.perf_counter()
        self.run(wrapper)
        return time.perf_counter() - start

    def measure_peak_mib(self) -> float:
        with tempfile.NamedTemporaryFile("r") as report:
            self.measure_seconds(["/usr/bin/time", "-q", "-f", "%M", "-o", report.name])
            return int(report.read()) / 1024


@dataclass
class Reference:
    """A job to compare with: a floor has a `max_ratio` of times, and a peer has a `min_speedup`."""

    job: Job
    max_ratio: float | None = None
    min_speedup: float | None = None

    def format_comparison(self, seconds: float, reference_seconds: float) -> str:
        ratio = seconds / reference_seconds
        if self.min_speedup:
            text = f"{1 / ratio:.1f}× as fast as"
            is_target_met = 1 / ratio >= self.min_speedup
        else:
            text = f"{ratio:.2f}×"
            is_target_met = self.max_ratio is None or ratio <= self.max_ratio
        details = format_duration(reference_seconds)
        if target := self.min_speedup or self.max_ratio:
            details += f"; target {target:g}"
        if not is_target_met:
            details += ", **missed**"
        return f"{text} {self.job.name} ({details})"


def format_duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.2 else f"{seconds * 1000:.1f} ms"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(binary_count: int) -> None:
    titles = ["Work", "Time", "Peak MiB", "Relative to"]
    if binary_count > 1:
        titles += ["Other binary's time", "Other binary's peak MiB", "Time / other's"]
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_result(name: str, medians: Sequence[float], peak_mibs: Sequence[float], comparisons: Sequence[str]) -> None:
    """`medians` and `peak_mibs` have one value for each binary."""
    cells = [name, format_duration(medians[0]), f"{peak_mibs[0]:.0f}", "<br>".join(comparisons)]
    if len(medians) > 1:
        cells += [format_duration(medians[1]), f"{peak_mibs[1]:.0f}", f"{medians[0] / medians[1]:.2f}"]
    print_row(*cells)


def get_run_order(binary_count: int, run_index: int) -> range:
    """Reverses the order in every second run, so that neither binary always follows the same process."""
    return range(binary_count)[:: -1 if run_index % 2 else 1]


def compare_jobs(run_count: int, jobs: Sequence[Job], *references: Reference) -> None:
    """Alternates the processes, so that machine load affects all equally.

    `jobs` has one job for each binary. They run after `references`, so their outputs remain for verification.
    """
    peak_mibs = [job.measure_peak_mib() for job in jobs]
    job_times: list[list[float]] = [[] for _ in jobs]
    reference_times: list[list[float]] = [[] for _ in references]
    for run_index in range(run_count):
        for reference, times in zip(references, reference_times, strict=True):
            times.append(reference.job.measure_seconds())
        for index in get_run_order(len(jobs), run_index):
            job_times[index].append(jobs[index].measure_seconds())
    medians = [statistics.median(times) for times in job_times]
    comparisons = [
        reference.format_comparison(medians[0], statistics.median(times))
        for reference, times in zip(references, reference_times, strict=True)
    ]
    print_result(jobs[0].name, medians, peak_mibs, comparisons)


def recreate_directory(directory: Path) -> None:
    if directory.exists():
        shutil.rmtree(directory)
    directory.mkdir(parents=True)
