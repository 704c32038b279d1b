"""Tells cffi how to compile this library into `lfsgg_core.matching._hts`. setup.py runs it."""

import re
import sys
from pathlib import Path

from cffi import FFI

# setuptools wants paths relative to setup.py, whose folder is the current one.
ROOT = Path("hts_c")

# cffi has no preprocessor. It takes declarations, and constants that are plain numbers.
header = (ROOT / "include" / "hts.h").read_text(encoding="utf-8")
header = re.sub(r"#ifdef __cplusplus.*?#endif", "", header, flags=re.DOTALL)
header = re.sub(r"^#(?!define \w+ \d+$).*", "", header, flags=re.MULTILINE)

ffi = FFI()
ffi.cdef(header)
ffi.set_source(
    "lfsgg_core.matching._hts",
    '#include "hts.h"',
    sources=sorted(path.as_posix() for path in ROOT.glob("src/*.c")),
    depends=sorted(path.as_posix() for path in ROOT.glob("*/*.h")),
    include_dirs=[str(ROOT / "include")],
    extra_compile_args=(
        ["/std:c11"] if sys.platform == "win32" else ["-std=c11", "-O3", "-fvisibility=hidden"]
    ),
)
