"""Creates a conda environment with py-rattler, for machines without a conda client.

Usage: create_environment.py PREFIX SPEC...
"""

import asyncio
import sys

import rattler


async def create(prefix: str, specs: list[str]) -> None:
    # Its strict parser refuses conda's own "name=version=build".
    wanted = [rattler.MatchSpec(spec, strict=False) for spec in specs]
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], wanted, virtual_packages=machine)
    await rattler.install(records, prefix, execute_link_scripts=True, show_progress=False)


asyncio.run(create(sys.argv[1], sys.argv[2:]))
