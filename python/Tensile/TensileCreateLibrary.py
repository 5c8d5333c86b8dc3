"""Starts Taut's TensileCreateLibrary where a build expects Tensile's Python. See docs/packaging.md."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NoReturn

SUFFIX = ".exe" if os.name == "nt" else ""
NAME = f"TensileCreateLibrary{SUFFIX}"
VARIABLE = "TAUT_TENSILE_CREATE_LIBRARY"
UNUSABLE = 2


def is_native(program: Path) -> bool:
    """Tensile's own program of that name is a script, and so is the one that leads here."""
    try:
        with program.open("rb") as file:
            return file.read(2) != b"#!" and os.access(program, os.X_OK)
    except OSError:
        return False


def candidates() -> Iterator[Path]:
    """The one that was installed with this file, from the wheel or from an archive, then those on the PATH."""
    home = Path(__file__).resolve().parents[1]
    for wheel in metadata.distributions(name="taut", path=[str(home)]):
        yield from (Path(file.locate()) for file in wheel.files or [] if file.name == NAME)
    if home.match("share/taut"):
        yield home.parents[1] / "bin" / NAME
    # On Windows, pip makes Tensile's script an .exe, so folders that also hold taut come first.
    folders = sorted(map(Path, os.get_exec_path()), key=lambda folder: not os.path.isfile(folder / f"taut{SUFFIX}"))
    yield from (folder.absolute() / NAME for folder in folders)


def find_binary() -> Path | None:
    if named := os.environ.get(VARIABLE):
        return Path(named)
    return next(filter(is_native, candidates()), None)


def fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(UNUSABLE)


def main() -> NoReturn:
    binary = find_binary()
    if binary is None:
        fail(f"Taut's TensileCreateLibrary is not on the PATH; put it there, or set {VARIABLE} to it")
    command = [str(binary), *sys.argv[1:]]
    try:
        # There, exec would return to the build before the program ends.
        if os.name == "nt":
            sys.exit(subprocess.call(command))
        os.execv(binary, command)
    except OSError as error:
        fail(f"cannot start {binary}: {error.strerror}")


if __name__ == "__main__":
    main()
