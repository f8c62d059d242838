"""Install conda-forge's trec_eval 9.0.8, an oracle of the tests, into the given folder."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(folder):
    records = await solve(["conda-forge"], ["trec_eval ==9.0.8"], virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


asyncio.run(main(sys.argv[1]))
os._exit(0)  # rattler's threads can crash an interpreter that is shutting down.
