"""Whole commands, from the start of their process to its end, beside importing SymPy."""

from statistics import median

from _harness import header, process, row

COMMANDS = {
    'python -c "import sympy"': ("-c", "import sympy"),
    'kernlemma check "x^2 + 1 >= 2*x"': ("-m", "kernlemma", "check", "x^2 + 1 >= 2*x"),
    'kernlemma check "log(1 + x) <= x"': ("-m", "kernlemma", "check", "log(1 + x) <= x"),
    "kernlemma --help": ("-m", "kernlemma", "--help"),
}

if __name__ == "__main__":
    rounds = [[process(*words).seconds for words in COMMANDS.values()] for _ in range(7)]
    times = list(map(median, zip(*rounds, strict=True)))
    header("command", "seconds", "against the first")
    for command, seconds in zip(COMMANDS, times, strict=True):
        row(f"`{command}`", f"{seconds:.2f}", f"{seconds / times[0]:.2f}×")
