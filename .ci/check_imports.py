"""Fails if the Rust files under a source directory form an import cycle, or if a layer imports a higher one.

An import is a `use` declaration or a qualified path, resolved through re-exports to the file that defines the item.
`mod x;`, a `pub use` in mod.rs or lib.rs, and `#[cfg(test)]` modules are not imports.
"""

import graphlib
import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# Highest first. The crate roots are above all of these, and the other files directly in src are below all.
LAYERS = [
    "cli", "watch", "project", "report", "output", "write", "plan", "check",
    "content", "cache", "source", "manifest", "game", "vpk", "formats", "os",
]  # fmt: skip
CRATE_ROOTS = [Path("lib.rs"), Path("main.rs")]
# The binary's modules reach the library by its name.
ROOT_NAMES = ["crate", "vpkbuild"]
ITEM_KEYWORDS = ["struct", "enum", "union", "trait", "type", "fn", "const", "static"]
TOKEN = re.compile(
    r"""(?P<ignored> //[^\n]* | /\*.*?\*/
        | [bc]?r(?P<hashes>\#*)".*?"(?P=hashes) | "(?:\\.|[^"\\])*" | '(?:\\.[^']*|[^'\\])' )
        | (?:r\#)?(?P<word>\w+) | :: | \S""",
    re.VERBOSE | re.DOTALL,
)
TEST_ATTRIBUTE = re.compile(r"# \[ cfg \( (all \( )?test [,)]")

RustPath = tuple[str, ...]
# For each importing file, the imported files and the line of the first import of each.
ImportGraph = dict[Path, dict[Path, int]]


@dataclass
class Module:
    file: Path
    path: RustPath
    items: set[str] = field(default_factory=set)
    # A name can have one binding for each `cfg`. Glob imports are bound to "*".
    bindings: dict[str, list[RustPath]] = field(default_factory=dict)
    imports: list[tuple[RustPath, int]] = field(default_factory=list)
    test_modules: set[str] = field(default_factory=set)


class Parser:
    def __init__(self, text: str) -> None:
        self.tokens: list[str] = []
        self.line_numbers: list[int] = []
        self.index = 0
        line_number, offset = 1, 0
        for match in TOKEN.finditer(text):
            line_number += text.count("\n", offset, match.start())
            offset = match.start()
            if not match["ignored"]:
                self.tokens.append(match["word"] or match[0])
                self.line_numbers.append(line_number)

    def peek(self, offset: int = 0) -> str:
        index = self.index + offset
        return self.tokens[index] if 0 <= index < len(self.tokens) else ""

    def advance(self) -> str:
        self.index += 1
        return self.peek(-1)

    def parse_path(self) -> RustPath:
        path = [self.advance()]
        while self.peek() == "::" and (self.peek(1).isidentifier() or self.peek(1) == "*"):
            self.advance()
            path.append(self.advance())
        return tuple(path)

    def parse_use_tree(self, prefix: RustPath) -> Iterator[tuple[str, RustPath]]:
        """Yields each bound name and its path."""
        if self.peek() not in ("{", "::"):
            prefix += self.parse_path()
        if self.peek() == "::":
            self.advance()
        if self.peek() == "{":
            while self.advance() != "}" and self.peek():
                if self.peek() != "}":
                    yield from self.parse_use_tree(prefix)
        elif prefix:
            path = prefix[:-1] if prefix[-1] in ("self", "*") else prefix
            name = "*" if prefix[-1] == "*" else path[-1]
            if self.peek() == "as":
                self.advance()
                name = self.advance()
            yield name, path

    def parse_module(self, module: Module) -> list[Module]:
        """Fills in `module`, and returns it with its inline submodules."""
        modules = [module]
        depth = 0
        item_start = self.index
        while token := self.peek():
            line_number = self.line_numbers[self.index]
            if token == "use" and self.peek(1) != "<":
                is_reexport = "pub" in self.tokens[item_start : self.index] and module.file.stem in ("mod", "lib")
                self.advance()
                for name, path in self.parse_use_tree(()):
                    module.bindings.setdefault(name, []).append(path)
                    if not is_reexport:
                        module.imports.append((path, line_number))
            elif token == "mod":
                name = self.peek(1)
                if TEST_ATTRIBUTE.search(" ".join(self.tokens[item_start : self.index])):
                    module.test_modules.add(name)
                self.index += 3
                if self.peek(-1) == "{":
                    modules += self.parse_module(Module(module.file, (*module.path, name)))
            elif token.isidentifier() and self.peek(1) == "::":
                is_visibility = self.peek(-2) == "(" and self.peek(-1) == "in"
                path = self.parse_path()
                if not is_visibility:
                    module.imports.append((path, line_number))
            else:
                self.advance()
                if token in ITEM_KEYWORDS and depth == 0:
                    module.items.add(self.peek())
                elif token == "{":
                    depth += 1
                elif token == "}":
                    if depth == 0:
                        break
                    depth -= 1
            if self.peek(-1) in (";", "{", "}"):
                item_start = self.index
        return modules


class Crate:
    def __init__(self, source_directory: Path) -> None:
        self.modules: dict[RustPath, Module] = {}
        for file in sorted(source_directory.rglob("*.rs")):
            relative = file.relative_to(source_directory)
            path = relative.parent.parts if file.stem in ("mod", "lib") else relative.with_suffix("").parts
            for module in Parser(file.read_text(encoding="utf-8")).parse_module(Module(relative, path)):
                self.modules[module.path] = module
        test_paths = {(*module.path, name) for module in self.modules.values() for name in module.test_modules}
        for path in list(self.modules):
            if any(path[: len(test_path)] == test_path for test_path in test_paths):
                del self.modules[path]

    def resolve_path(
        self, module: Module, path: RustPath, visited: frozenset[tuple[RustPath, RustPath]] = frozenset()
    ) -> list[Module]:
        """Returns the modules that define `path` as seen from `module`; none if it is in another crate."""
        if not path:
            return [module]
        if (module.path, path) in visited:
            return []
        visited |= {(module.path, path)}
        name, rest = path[0], path[1:]
        if name in ROOT_NAMES:
            return self.resolve_path(self.modules[()], rest, visited)
        if name == "self":
            return self.resolve_path(module, rest, visited)
        if name == "super":
            return self.resolve_path(self.modules[module.path[:-1]], rest, visited)

        definitions = []
        # A re-exported function can share its module's name, as in `pub use diff::diff`.
        child = self.modules.get((*module.path, name))
        if child and (rest or name not in module.bindings):
            return self.resolve_path(child, rest, visited)
        if name in module.items:
            return [module]
        for target in module.bindings.get(name, []):
            definitions += self.resolve_path(module, target + rest, visited)
        if name not in module.bindings:
            for target in module.bindings.get("*", []):
                for glob_module in self.resolve_path(module, target, visited):
                    definitions += self.resolve_path(glob_module, path, visited)
        return definitions

    def resolve_import(self, module: Module, path: RustPath) -> list[Module]:
        """An item that a macro defines is attributed to the longest prefix of `path` that resolves."""
        for length in range(len(path), 0, -1):
            if definitions := self.resolve_path(module, path[:length]):
                return definitions
        return []

    def build_import_graph(self) -> ImportGraph:
        graph: ImportGraph = {module.file: {} for module in self.modules.values()}
        for module in self.modules.values():
            for path, line_number in module.imports:
                for definition in self.resolve_import(module, path):
                    if definition.file != module.file:
                        graph[module.file].setdefault(definition.file, line_number)
        return graph


def get_layer_index(file: Path) -> int | None:
    if file in CRATE_ROOTS:
        return -1
    if len(file.parts) == 1:
        return len(LAYERS)
    return LAYERS.index(file.parts[0]) if file.parts[0] in LAYERS else None


def find_layer_violations(graph: ImportGraph) -> Iterator[str]:
    for directory in sorted({file.parts[0] for file in graph if get_layer_index(file) is None}):
        yield f"directory {directory} is not in LAYERS"
    for file, imports in graph.items():
        for imported, line_number in imports.items():
            index, imported_index = get_layer_index(file), get_layer_index(imported)
            if index is not None and imported_index is not None and imported_index < index:
                yield f"{file}:{line_number} imports {imported}, which is in a higher layer"


def find_cycles(graph: ImportGraph) -> Iterator[str]:
    remaining = {file: dict(imports) for file, imports in graph.items()}

    def remove_cycle(cycle: list[Path]) -> str:
        locations = [f"{file}:{remaining[file].pop(imported)}" for file, imported in itertools.pairwise(cycle)]
        return f"import cycle: {' -> '.join(locations)} -> {cycle[0]}"

    # Pairs come first, because they are the easiest to fix and cause most longer cycles.
    for first, second in itertools.combinations(graph, 2):
        if second in graph[first] and first in graph[second]:
            yield remove_cycle([first, second, first])
    while True:
        try:
            graphlib.TopologicalSorter(remaining).prepare()
            return
        except graphlib.CycleError as error:
            yield remove_cycle(error.args[1][::-1])


def find_violations(source_directory: Path) -> list[str]:
    if not (source_directory / "lib.rs").is_file():
        return [f"{source_directory} has no lib.rs"]
    graph = Crate(source_directory).build_import_graph()
    return [*find_layer_violations(graph), *find_cycles(graph)]


if __name__ == "__main__":
    if violations := find_violations(Path(sys.argv[1])):
        sys.exit("\n".join(violations))
