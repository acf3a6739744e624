"""Run every benchmark, or those named, on one thread.

    python benchmarks/run.py [--write] [NAME ...]

Each prints a Markdown table. `--write` puts it in the manual, between the marks that bear its name.
"""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).resolve()


def machine() -> str:
    details = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", details.read_text() if details.exists() else "")
    processor = models[0] if models else platform.processor() or platform.machine()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("mpmath", "gmpy2", "python-flint"))
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"Measured on: {processor}, {os.cpu_count()} cores; {system}; {libraries}.\n"


def write(name: str, figures: str) -> None:
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    for page in HERE.parents[1].glob("docs/*.md"):
        before, found, rest = page.read_text(encoding="utf-8").partition(start)
        if found:
            after = rest[rest.index(end) :]
            page.write_text(f"{before}{start}\n\n{figures}\n{after}", encoding="utf-8")
            return
    sys.exit(f"no page of the manual has the mark {start}")


def main(arguments: list[str]) -> int:
    names = [argument for argument in arguments if argument != "--write"]
    scripts = {path.stem: path for path in sorted(HERE.parent.glob("[!_]*.py")) if path != HERE}
    if unknown := set(names) - scripts.keys():
        print(f"no benchmark {min(unknown)!r}; there are {', '.join(scripts)}", file=sys.stderr)
        return 2

    def report(name: str, figures: str) -> None:
        print(f"{name}\n\n{figures}", flush=True)
        if "--write" in arguments:
            write(name, figures)

    report("machine", machine())
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    environment, failed = os.environ | threads | {"PYTHONIOENCODING": "utf-8"}, False
    for name in names or scripts:
        command = [sys.executable, scripts[name]]
        finished = subprocess.run(command, env=environment, stdout=subprocess.PIPE)
        if finished.returncode:
            print(f"{name} failed", file=sys.stderr)
            failed = True
        else:
            report(name, finished.stdout.decode().replace("\r", ""))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
