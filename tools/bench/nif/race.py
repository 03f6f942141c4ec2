#!/usr/bin/env python3
"""Times NIF calls in loomvm and in the Erlang/OTP on the path: race.py LOOMVM JIFFY_SO"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

RUNS = 5
CALLS = 20_000_000
HERE = Path(__file__).resolve().parent
loomvm, jiffy = sys.argv[1:]


def output(*command):
    return subprocess.check_output(command, env={**os.environ, "JIFFY": jiffy}, text=True)


def record(n):
    return {"id": n, "name": f"user {n}", "score": n / 7, "tags": ["a", "b\n", None], "place": {"x": n % 97, "ok": True}}


with tempfile.TemporaryDirectory() as folder:
    document, echo = f"{folder}/document.json", f"{folder}/echo"
    Path(document).write_text(json.dumps([record(n) for n in range(82_000)]))
    root = output("erl", "-noshell", "-eval", "io:put_chars(code:root_dir()), halt()")
    output("cc", "-O2", "-shared", "-fPIC", f"-I{root}/usr/include", HERE / "echo.c", "-o", f"{echo}.so")
    output("erlc", "-o", folder, HERE / "jobs.erl", HERE / "jiffy.erl")
    print(f"The document has {os.path.getsize(document):,} bytes.\n\n| Job | OTP | jit | interp |\n|---|---:|---:|---:|")
    for title, job, words, divisor in [
        ("One call, ns", "calls", ["calls"], CALLS),
        ("jiffy decodes, ms", "decode", ["decode", document, "[]"], 1e6),
        ("jiffy decodes to maps, ms", "decode_maps", ["decode", document, "[return_maps]"], 1e6),
    ]:
        ours = [loomvm, "run", HERE / "jobs.loom", "--nif", f"{echo}.so", "--nif", jiffy]
        ours += ["--allow-read", folder, "--entry", *words, "--tier"]
        otp = ["erl", "+S", "1", "-noshell", "-pa", folder, "-run", "jobs", "main", echo, document, job]
        # They take turns, so that a busy spell on the machine slows them alike.
        rounds = [[int(output(*command)) for command in (otp, [*ours, "jit"], [*ours, "interp"])] for _ in range(RUNS)]
        print(f"| {title} |", " | ".join(f"{min(times) / divisor:.1f}" for times in zip(*rounds)), "|", flush=True)
