"""Unpacking a ZIP archive without trusting it."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from tqdm.auto import tqdm

from lfsgg_core.datasets.photos import plain_name
from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path

MAX_EXPANSION = 100  # photos do not shrink in an archive, and JSON shrinks about tenfold


def unpack(archive: IO[bytes], folder: Path, wanted: Callable[[str], bool]) -> None:
    """Write each wanted member that `folder` lacks, as a plain file directly inside it.

    A member's own folders, links and permissions are ignored, so none can lead elsewhere.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(archive) as contents:
            files = {plain_name(m.filename): m for m in contents.infolist() if not m.is_dir()}
            members = {
                name: member
                for name, member in files.items()
                if not name.startswith(".") and wanted(name) and not (folder / name).exists()
            }
            # zipfile stops at each member's declared size, so this bounds what is written.
            size = sum(member.file_size for member in members.values())
            if size > MAX_EXPANSION * archive.seek(0, io.SEEK_END):
                cause = f"unpacks to over the limit of {MAX_EXPANSION} times its size"
                raise InputError(f"{archive.name}: {cause}")
            if size > shutil.disk_usage(folder).free:
                raise InputError(f"{archive.name}: {folder} has no room for {size / 1e9:.1f} GB")
            for name, member in tqdm(members.items(), desc="unpacking", delay=1, disable=None):
                with (
                    contents.open(member) as source,
                    atomic_path(folder / name) as scratch,
                    scratch.open("wb") as target,
                ):
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        again = "; delete it and run the command again" if "://" not in archive.name else ""
        raise InputError(f"{archive.name}: the archive is damaged ({error}){again}") from None
