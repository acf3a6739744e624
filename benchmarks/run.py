"""Run every benchmark, or those named, on one thread: `python benchmarks/run.py [NAME ...]`."""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", details.read_text() if details.exists() else "")
    processor = models[0] if models else platform.processor() or platform.machine()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("mpmath", "gmpy2", "python-flint"))
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {os.cpu_count()} cores; {system}; {libraries}"


def main(names: list[str]) -> int:
    here = Path(__file__)
    scripts = {path.stem: path for path in sorted(here.parent.glob("[!_]*.py")) if path != here}
    if unknown := set(names) - scripts.keys():
        print(f"no benchmark {min(unknown)!r}; there are {', '.join(scripts)}", file=sys.stderr)
        return 2
    print(hardware())
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    failed = False
    for name in names or scripts:
        print(f"\n{name}", flush=True)
        finished = subprocess.run([sys.executable, scripts[name]], env=os.environ | threads)
        failed |= finished.returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
