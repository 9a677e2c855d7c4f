"""Run every benchmark, or the named ones, one after the other, and keep what each prints in --out.

The same command resumes: a benchmark whose file is there is not run again.
"""

import shlex
import subprocess
import sys
from pathlib import Path

import click

HERE = Path(__file__).parent
# The scripts whose pages show other runs than one without arguments.
ARGUMENTS = {
    "asking": ["phrasings", "speed"],
    "corpus": ["1 10"],
    "enrolment": ["", "--real ../shared/captures"],
    "outside": ["../shared/captures ../shared/generated"],
}
NAMES = sorted(path.stem for path in HERE.glob("*.py") if path.stem != "all")


def command_lines(name: str) -> list[list[str]]:
    return [[f"benchmarks/{name}.py", *shlex.split(arguments)] for arguments in ARGUMENTS.get(name, [""])]


def succeeds(name: str, report: Path) -> bool:
    printed = ""
    for line in command_lines(name):
        click.echo(title := f"python {shlex.join(line)}", err=True)
        result = subprocess.run([sys.executable, *line], cwd=HERE.parent, stdout=subprocess.PIPE, text=True)
        if result.returncode:
            return False
        printed += f"## `{title}`\n\n{result.stdout}\n"
    report.parent.mkdir(parents=True, exist_ok=True)
    report.write_text(printed, "utf-8")
    return True


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(NAMES), metavar="[NAME]...")
@click.option("--out", default="runs/benchmarks", show_default=True, type=Path)
@click.option("--list", "listing", is_flag=True, help="Show the commands, and run nothing.")
def main(names: tuple[str, ...], out: Path, listing: bool) -> None:
    reports = {name: out / f"{name}.md" for name in names or NAMES}
    if listing:
        click.echo("\n".join(f"python {shlex.join(line)}" for name in reports for line in command_lines(name)))
    elif failed := [name for name, report in reports.items() if not report.exists() and not succeeds(name, report)]:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
