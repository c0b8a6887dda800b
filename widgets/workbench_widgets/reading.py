"""Fetch a file to show, off the screen's thread and without waiting for the work in hand."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench_sessions.steering import Steering, own_faults_explained

if TYPE_CHECKING:
    from workbench_widgets.listing import Listing

_READER = ThreadPoolExecutor(1)


async def listing_of(steering: Steering, file: str) -> "Listing | str":
    """The file, or why there is none. Its functions are found afterwards, since parsing can take a while."""
    try:
        with own_faults_explained():
            listing = await asyncio.wrap_future(_READER.submit(_listing, file, await steering.source(file)))
    except WorkbenchError as error:
        return str(error)
    _READER.submit(listing.find_functions)
    return listing


def _listing(file: str, data: bytes) -> "Listing":
    from workbench_widgets.listing import Listing

    return Listing(file, data)
