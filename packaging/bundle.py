"""Makes an installation stand alone: adds its libraries, Qt's plugins, fonts and their licences.

Usage: bundle.py INSTALLATION ENVIRONMENT...

Files come from the first conda environment that has them. Libraries keep their names, so that a user
can put another build in their place.
"""

import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from symbol_versions import unversion_new_runtime_symbols

HERE = Path(__file__).resolve().parent
PLUGINS = [
    "iconengines/libqsvgicon.so",
    "imageformats/libqjpeg.so",
    "imageformats/libqsvg.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "platforminputcontexts/libibusplatforminputcontextplugin.so",
    "platforms/libqoffscreen.so",
    "platforms/libqwayland-generic.so",
    "platforms/libqxcb.so",
    "platformthemes/libqxdgdesktopportal.so",
    "wayland-decoration-client/libbradient.so",
    "wayland-shell-integration/libxdg-shell.so",
]
FONTS = [
    "DejaVuSans.ttf",
    *(f"SourceCodePro-{style}.ttf" for style in ["Regular", "It", "Medium", "Semibold", "Bold"]),
    *(f"Ubuntu-{style}.ttf" for style in ["R", "RI", "M", "B"]),
]
GLIBC = [
    "ld-linux-*",
    "libc.so.*",
    "libm.so.*",
    "libdl.so.*",
    "libpthread.so.*",
    "librt.so.*",
    "libresolv.so.*",
    "libutil.so.*",
]

# These packages leave their licence to another of the same recipe.
LICENSED_IN = {"libfreetype6": "freetype"}


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    # As it was downloaded: there no library has this machine's paths written into it.
    folder: Path


class Bundle:
    def __init__(self, root: Path, environments: list[Path]) -> None:
        self.root = root
        self.owners: dict[str, Package] = {}
        self.packages: dict[str, Package] = {}
        self.taken: defaultdict[Package, list[str]] = defaultdict(list)
        for environment in environments:
            for listing in sorted(environment.glob("conda-meta/*.json")):
                record = json.loads(listing.read_text())
                version = f"{record['version']} ({record['build']})"
                folder = Path(record["extracted_package_dir"])
                package = Package(record["name"], version, record.get("license", ""), folder)
                self.packages.setdefault(package.name, package)
                for name in record["files"]:
                    self.owners.setdefault(name, package)

    def original_of(self, name: str) -> tuple[Package, Path]:
        """Follows links, which may lead into another package."""
        package = self.owners[name]
        path = package.folder / name
        if path.is_symlink():
            return self.original_of(os.path.normpath(Path(name).parent / path.readlink()))
        if not path.exists():
            sys.exit(f"{path} is gone: remove irscope's cache, so that ./dev fetches it again")
        return package, path

    def take(self, name: str, place: str) -> Path:
        package, original = self.original_of(name)
        copy = self.root / place
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, copy)
        self.taken[package].append(copy.name)
        return copy

    def add_libraries_of(self, binary: Path) -> None:
        for library in output_of("patchelf", "--print-needed", binary).split():
            if (
                any(fnmatch(library, own) for own in GLIBC)
                or (self.root / "lib" / library).exists()
            ):
                continue
            places = [f"{folder}/{library}" for folder in ["lib", "lib/graphviz"]]
            name = next((place for place in places if place in self.owners), None)
            if name is None:
                sys.exit(f"{binary} needs {library}, which no environment has")
            copy = self.take(name, f"lib/{library}")
            if library.startswith(("libstdc++", "libgcc_s", "libgomp")):
                output_of("strip", "--strip-debug", copy)
            self.add_libraries_of(copy)
        unversion_new_runtime_symbols(binary)
        # An RPATH, unlike a RUNPATH, goes before LD_LIBRARY_PATH, which may lead to another Qt.
        libraries = Path("$ORIGIN", os.path.relpath(self.root / "lib", binary.parent))
        output_of("patchelf", "--force-rpath", "--set-rpath", libraries, binary)

    def add_licences(self) -> None:
        folder = self.root / "share/doc/irscope/licenses"
        rows = []
        for package in sorted(self.taken, key=lambda package: package.name):
            texts = list(self.licences_of(package))
            if not texts:
                sys.exit(f"{package.folder} has no licence's text")
            for text in texts:
                shutil.copytree(text, folder / package.name, dirs_exist_ok=True)
            files = ", ".join(sorted(self.taken[package]))
            rows.append(f"| {package.name} | {package.version} | {package.licence} | {files} |\n")
        shutil.copy(HERE / "GPL-3.0.txt", folder)  # The LGPL and GCC's exception add to it.
        (folder / "README.md").write_text(
            "# The libraries and fonts in this wheel\n\n"
            "Each is from the conda-forge package of this name, version and build, whose recipe names "
            "its source code and patches. Only its search path for libraries, and the versions that it asks of the C++ runtime, "
            "were changed. Its licence is in the folder of that name here.\n\n"
            "| Package | Version | Licence | Files |\n|---|---|---|---|\n" + "".join(rows)
        )

    def licences_of(self, package: Package) -> Iterator[Path]:
        package = self.packages[LICENSED_IN.get(package.name, package.name)]
        for place in ["info/licenses", "share/licenses"]:
            if (package.folder / place).is_dir():
                yield package.folder / place


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    root, *environments = map(Path, sys.argv[1:])
    bundle = Bundle(root, environments)
    programs = [*root.glob("bin/*"), *root.glob("libexec/irscope/irscope-*")]
    for program in programs:
        # The sysroot's start-up code brings a note that asks for x86-64-v2, and uses none of it.
        output_of("objcopy", "--remove-section=.note.gnu.property", program)
    plugins = [bundle.take(f"lib/qt6/plugins/{name}", f"lib/plugins/{name}") for name in PLUGINS]
    for binary in [*programs, *root.glob("lib/*.so"), *plugins]:
        bundle.add_libraries_of(binary)
    (root / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = lib/plugins\n")
    for font in FONTS:
        bundle.take(f"fonts/{font}", f"share/irscope/fonts/{font}")
    shutil.copy(HERE / "fonts.conf", root / "share/irscope/fonts")
    bundle.add_licences()


if __name__ == "__main__":
    main()
