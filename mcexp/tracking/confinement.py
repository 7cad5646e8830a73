"""Where an embedded store may write. Its folder may come from someone else, so nothing in it can widen that."""

import os
import shlex
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from mcexp.errors import McexpError

ROOTS = "MCEXP_ARTIFACT_ROOTS"  # other places that the user vouches for: folders or addresses, between commas


def local_path(location: str) -> Path | None:
    """The folder that MLflow takes `location` for, if that is a fixed place on this machine."""
    path = Path(url2pathname(urlsplit(location).path) if location.startswith("file:") else unquote(location))
    return path if path.is_absolute() else None


def is_allowed(location: str, folder: Path) -> bool:
    """Whether `location`, once its links are followed, is in the store's `folder` or under one of the roots."""
    roots = [root for root in os.environ.get(ROOTS, "").split(",") if root]
    if path := local_path(location):
        folders = [folder, *(local_path(root) or Path(root).expanduser() for root in roots)]
        return any(_real(path).is_relative_to(_real(root)) for root in folders)
    return ".." not in unquote(location) and any(f"{location}/".startswith(f"{root.rstrip('/')}/") for root in roots)


def check_way(place: Path, folder: Path) -> None:
    """Refuse to write to `place` if a link on the way there leads out of the store's `folder`."""
    if not is_allowed(place.as_uri(), folder):
        link = next((step for step in (place, *place.parents) if step.is_symlink()), place)
        raise McexpError(
            f"{link} leads out of the store's folder: remove the link or, if you made it, "
            f"set {ROOTS}={shlex.quote(str(_real(link)))}"
        )


def check_tree(place: Path, folder: Path) -> None:
    """The same for any file under `place`. We make no links there, so any that is found is someone else's."""
    check_way(place, folder)
    for parent, folders, files in os.walk(place):
        for path in (Path(parent, name) for name in folders + files):
            if path.is_symlink():
                raise McexpError(f"{path} is a link, which mcexp will not write through: remove it")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises on a loop of links
