"""Writes each kernel of ../sources in Loom, C and Lua, so that every engine runs the same algorithm.

Run `python3 tools/bench/frontend/translate.py` after changing a source. `language.py` says what a
source may contain.
"""

from pathlib import Path

import language
import to_c
import to_loom
import to_lua

BENCH = Path(__file__).resolve().parent.parent
TARGETS = [("loom", "//", to_loom), ("c", "//", to_c), ("lua", "--", to_lua)]

helpers = (BENCH / "frontend" / "helpers.py").read_text()
for source in sorted((BENCH / "sources").glob("*.py")):
    kernel = language.read(source.read_text(), helpers)
    for extension, comment, target in TARGETS:
        heading = [kernel.summary, f"Generated from sources/{source.name}. Argument: {kernel.argument}"]
        text = "".join(f"{comment} {line}\n" for line in heading) + "\n" + target.write(kernel)
        (BENCH / "kernels" / f"{source.stem}.{extension}").write_text(text)
