"""Seeded trees of random bytes, with the counts and sizes of Source engine content."""

import random
import time
from dataclasses import dataclass
from pathlib import Path

from measure import recreate_directory


@dataclass(frozen=True)
class FileType:
    pattern: str
    weight: int
    mean_size: int
    log_size_sigma: float = 1.2


@dataclass(frozen=True)
class TreeShape:
    file_count: int
    file_types: list[FileType]
    files_per_directory: int = 25
    depth: int = 2


TEXT_TYPES = [FileType("materials/{}.vmt", 3, 250, 0.5), FileType("scripts/{}.txt", 2, 3_700)]
ASSET_TYPES = [
    FileType("materials/{}.vmt", 30, 250, 0.5),
    FileType("materials/{}.vtf", 22, 225_000, 1.6),
    FileType("models/{}.mdl", 12, 8_000),
    FileType("models/{}.vvd", 8, 55_000),
    FileType("models/{}.dx90.vtx", 8, 18_000),
    FileType("sound/{}.wav", 14, 95_000),
    FileType("scripts/{}.txt", 6, 3_000),
]
TREE_SHAPES = {
    "hud": TreeShape(2_000, [FileType("resource/{}.res", 9, 3_500), FileType("materials/{}.vtf", 1, 45_000)]),
    "mod": TreeShape(20_000, ASSET_TYPES),
    "game": TreeShape(200_000, ASSET_TYPES),
    "tiny": TreeShape(200_000, TEXT_TYPES),
    "huge": TreeShape(24, [FileType("media/{}.bik", 1, 100_000_000, 0.5)]),
    "flat": TreeShape(100_000, TEXT_TYPES[:1], files_per_directory=100_000),
    "deep": TreeShape(100_000, TEXT_TYPES[:1], files_per_directory=100, depth=50),
}
DUPLICATE_RATE = 0.03
MAX_FILE_SIZE = 2.5e8
# vpkbuild rehashes a file until its mtime is this old.
RACY_WINDOW_SECONDS = 3.1


def generate_tree(name: str, root: Path, seed: int) -> None:
    shape = TREE_SHAPES[name]
    rng = random.Random(f"{name} {seed}")
    weights = [file_type.weight for file_type in shape.file_types]
    file_types = rng.choices(shape.file_types, weights, k=shape.file_count)
    top_directories = {file_type.pattern.split("/")[0] for file_type in shape.file_types}
    component_format = "{:x}" if shape.depth > 10 else "set_{:x}"
    directories = [
        "/".join(component_format.format(rng.randrange(40)) for _ in range(shape.depth))
        for _ in range(max(1, shape.file_count // shape.files_per_directory // len(top_directories)))
    ]
    partial_root = root.with_suffix(".partial")
    recreate_directory(partial_root)
    last_contents: dict[FileType, bytes] = {}
    for index, file_type in enumerate(file_types):
        if file_type not in last_contents or rng.random() > DUPLICATE_RATE:
            sigma = file_type.log_size_sigma
            size = file_type.mean_size * rng.lognormvariate(-(sigma**2) / 2, sigma)
            last_contents[file_type] = rng.randbytes(int(min(size, MAX_FILE_SIZE)) + 1)
        stem = f"{rng.choice(directories)}/asset_{rng.getrandbits(20):x}_{index}"
        path = partial_root / file_type.pattern.format(stem)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(last_contents[file_type])
    partial_root.rename(root)
    time.sleep(RACY_WINDOW_SECONDS)
