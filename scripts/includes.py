"""Who includes whom, and whether that keeps to the order of the folders."""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

INCLUDE = re.compile(r'#\s*include\s*([<"])([^>"]+)')
# Headers that only one part of the tree may include, and what they are.
CONFINED = [
    (re.compile(r"Q[A-Zt]"), ("views/", "app/"), "Qt"),
    (re.compile(r"sys/|(unistd|dlfcn|spawn|poll|fcntl|malloc)\.h"), ("core/platform/",), "Linux"),
]


@functools.cache
def includes_of(path: Path) -> list[tuple[int, bool, str]]:
    """The line, whether it is one of ours, and the name of each include."""
    found = (INCLUDE.match(line) for line in path.read_text().splitlines())
    return [(number, m[1] == '"', m[2]) for number, m in enumerate(found, 1) if m]


def headers_behind(source: Path, root: Path) -> set[Path]:
    """The source and all of ours that it includes, at any depth."""
    seen, pending = set(), [source]
    while pending:
        path = pending.pop()
        if path not in seen and path.is_file():
            seen.add(path)
            pending += [root / name for _, is_ours, name in includes_of(path) if is_ours]
    return seen


class FolderOrder:
    def __init__(self, text: str) -> None:
        names = [line for line in text.splitlines() if line and not line.startswith("#")]
        self.ranks = {name: rank for rank, name in enumerate(names)}

    def rank(self, folder: PurePosixPath) -> int | None:
        return self.ranks.get(str(folder), self.ranks.get(f"{folder.parent}/*"))

    def faults(self, files: Iterable[Path], root: Path) -> Iterator[str]:
        for path in files:
            name = PurePosixPath(path.relative_to(root))
            if name.parts[0] == "tests":
                continue
            own = self.rank(name.parent)
            if own is None:
                yield f"{name}: its folder is not in scripts/folder_order.txt"
                continue
            for line, is_ours, header in includes_of(path):
                fault = self.fault_in(name, own, header) if is_ours else confinement(name, header)
                if fault:
                    yield f"{name}:{line}: {fault}"

    def fault_in(self, name: PurePosixPath, own: int, header: str) -> str:
        folder = PurePosixPath(header).parent
        other = self.rank(folder)
        if folder == name.parent or header.endswith(".moc") or (other is not None and other < own):
            return ""
        return f"includes {header}, against the order in scripts/folder_order.txt"


def confinement(name: PurePosixPath, header: str) -> str:
    for pattern, homes, what in CONFINED:
        if pattern.match(header) and not str(name).startswith(homes):
            return f"includes <{header}>, and {what} belongs in {' and '.join(homes)}"
    return ""
