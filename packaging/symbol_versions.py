"""Keeps auditwheel from taking the wheel's own C++ runtime for the system's.

auditwheel holds every GLIBCXX, CXXABI and GCC version that a file asks for against the platform, even
where the library that has it is in the wheel. The few symbols that are newer than manylinux_2_34's are
made unversioned, so they bind to the default version in the bundled library, which is the same one.
glibc's versions are left alone: they are what the tag is about.
"""

import re
import struct
from pathlib import Path

from elftools.elf.elffile import ELFFile

NEWEST = {"GLIBCXX": [3, 4, 29], "CXXABI": [1, 3, 13], "GCC": [7, 0, 0]}
UNVERSIONED = 1


def is_too_new(version: str) -> bool:
    match = re.fullmatch(r"(GLIBCXX|CXXABI|GCC)_([\d.]+)", version)
    return bool(match and list(map(int, match[2].split("."))) > NEWEST[match[1]])


def unversion_new_runtime_symbols(binary: Path) -> None:
    with binary.open("r+b") as file:
        elf = ELFFile(file)
        needs = elf.get_section_by_name(".gnu.version_r")
        symbols = elf.get_section_by_name(".gnu.version")
        if needs is None:
            return
        edits: dict[int, bytes] = {}
        dropped = set()
        offset = needs["sh_offset"]
        for library, entries in needs.iter_versions():
            versions = list(entries)
            place = offset + library["vn_aux"]
            for version in versions:
                if is_too_new(version.name):
                    # The entry stays in its list, and repeats an older one.
                    old = next(each for each in versions if not is_too_new(each.name))
                    fields = old["vna_hash"], 0, version["vna_other"], old["vna_name"]
                    edits[place] = struct.pack("<IHHI", *fields)
                    dropped.add(version["vna_other"])
                place += version["vna_next"]
            offset += library["vn_next"]
        for index, (version,) in enumerate(struct.iter_unpack("<H", symbols.data())):
            if version in dropped:
                edits[symbols["sh_offset"] + 2 * index] = struct.pack("<H", UNVERSIONED)
        for place, data in edits.items():
            file.seek(place)
            file.write(data)
