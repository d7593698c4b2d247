"""`leaklint run`: run a program under the watcher, then report."""

import atexit
import contextlib
import gc
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click

from leaklint import report
from leaklint.cli import PYTHON_THRESHOLDS, YOUNG_OBJECTS, ProgramInterrupted, terminal
from leaklint.cli.check import CLEAN, FAILED, FILE, FINDINGS, read_baselines, split_codes
from leaklint.errors import UsageError
from leaklint.findings import SEVERITIES, Severity
from leaklint.project.folders import Folders
from leaklint.report.words import counted
from leaklint.runtime.watch import program
from leaklint.runtime.watch.watcher import Watcher
from leaklint.texts import Texts

_NOTHING_SEEN = "only models of scikit-learn, XGBoost and LightGBM are watched, and none was used on held-out rows"


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("target", metavar="SCRIPT|NOTEBOOK|-m MODULE")
@click.argument("arguments", nargs=-1, metavar="[ARGS]...", type=click.UNPROCESSED)
@click.option("-m", "is_module", is_flag=True, help="Run a module, as `python -m` does.")
@click.option(
    "--format", "format_name", type=click.Choice(report.FORMATS), default="text", help="How to print the findings."
)
@click.option("--output", type=FILE, help="Write the report to FILE, not to standard error.")
@click.option("--measure", is_flag=True, help="Fit a copy of the model without each leak, and show both scores.")
@click.option(
    "--select", multiple=True, callback=split_codes, metavar="CODES", help="Only these rules, such as LK1,LK301."
)
@click.option("--ignore", multiple=True, callback=split_codes, metavar="CODES", help="Leave these rules out.")
@click.option("--fail-on", type=click.Choice(SEVERITIES), help="The least severity that exits with 1.")
def command(
    target: str,
    arguments: tuple[str, ...],
    is_module: bool,
    format_name: str,
    output: Path | None,
    measure: bool,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: Severity | None,
) -> None:
    """Run a program, and report the leaks that its code and its data show.

    Options go before the program, and all that follows it is the program's own. A program that fails keeps its exit
    status. Otherwise the status is that of `check`.
    """
    watcher, folders = Watcher(measure), Folders()
    path = os.path.realpath(os.path.join(os.getcwd(), "__main__.py") if is_module else target)
    # Mistakes of usage must not wait for the end of a long run.
    folders.config(folders.root_of(path)).enabled_codes(select or None, ignore)
    output = output and output.absolute()
    if output and not os.access(output if output.exists() else output.parent, os.W_OK):
        raise UsageError(f"cannot write to {output}")
    run = _prepared(target, path, arguments, is_module, watcher)

    own = _Surroundings()
    # The program gets Python's own garbage collector: at exit too, where it closes the files that were left open.
    gc.set_threshold(*PYTHON_THRESHOLDS)
    atexit.unregister(gc.freeze)
    watcher.hooks.install()
    ending = program.ending_of(run, watcher.stack)
    watcher.is_on = False
    has_failed = ending is not None and not (isinstance(ending, SystemExit) and not ending.code)
    status = CLEAN
    if is_module:
        path = os.path.realpath(getattr(sys.modules["__main__"], "__file__", None) or path)
    if not watcher.is_forked and (watcher.recorder or not has_failed):
        with own.restored():
            try:
                status = _report(watcher, path, format_name, output, select, ignore, fail_on, has_failed)
            except Exception as error:
                if not has_failed:
                    raise
                # The program's own status says more than ours would.
                terminal.say(
                    f"leaklint could not report: {error if isinstance(error, UsageError) else type(error).__name__}"
                )
    if isinstance(ending, KeyboardInterrupt):
        raise ProgramInterrupted
    raise (ending if isinstance(ending, SystemExit) else SystemExit(1)) if has_failed else SystemExit(status)


def _prepared(
    target: str, path: str, arguments: tuple[str, ...], is_module: bool, watcher: Watcher
) -> Callable[[], None]:
    if is_module:
        watcher.stack.own_package = target.partition(".")[0]
        return partial(program.run_module, target, arguments)
    if not os.path.isfile(path):
        raise UsageError(f"{target}: no such file")
    if not path.lower().endswith(".ipynb"):
        return partial(program.run_script, target, arguments)
    from leaklint.runtime.watch.notebook import prepare_notebook

    sys.argv = [target, *arguments]
    return prepare_notebook(path, watcher)


class _Surroundings:
    """The program may change its folder, its import path and its outputs. Its exit handlers get them back."""

    def __init__(self) -> None:
        self._folder, self._path, self._stderr = os.getcwd(), sys.path[:], sys.stderr

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        with contextlib.suppress(OSError, ValueError, AttributeError):  # it may have closed its output
            sys.stdout.flush()
        path, sys.path = sys.path, self._path
        folder = "."
        with contextlib.suppress(FileNotFoundError):  # or removed the folder that it was in
            folder = os.getcwd()
        os.chdir(self._folder)
        thresholds = gc.get_threshold()
        gc.set_threshold(YOUNG_OBJECTS)  # or our imports set off a search of all that the program holds
        try:
            with contextlib.redirect_stderr(self._stderr):
                yield
        finally:
            gc.set_threshold(*thresholds)
            sys.path = path
            os.chdir(folder)


def _report(
    watcher: Watcher,
    path: str,
    format_name: str,
    output: Path | None,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: Severity | None,
    has_failed: bool,
) -> int:
    from leaklint.baselines.baseline import Coverage
    from leaklint.baselines.configured import baseline_files
    from leaklint.runtime.watch.outcome import conclude, notes

    texts, folders = Texts(), Folders()
    outcome = conclude(watcher, path, texts, select or None, ignore, lambda: terminal.progress("Measuring", "fit"))
    findings = outcome.findings
    for baseline in read_baselines(baseline_files([outcome.root], folders)):
        findings, _ = baseline.new_findings(findings, texts, Coverage(frozenset(), select or None, ignore))
    screen = report.Screen() if output else terminal.screen(sys.stderr)
    context = report.Context(texts, outcome.files, len(outcome.findings) - len(findings), not outcome.errors, screen)
    text = report.render(format_name, findings, context if outcome.may_be_fixed else context._replace(offers={}))
    if output:
        try:
            output.write_text(text, "utf-8", "backslashreplace")
        except OSError as error:
            raise UsageError(f"cannot write to {output}: {error.strerror}") from error
    else:
        click.echo(text, err=True, nl=False)
    if output or format_name == "text":  # in any other format, the report is all that a reader expects
        reach = "up to where the program stopped" if has_failed else "in this run"
        if not (outcome.evaluations or outcome.gaps or has_failed):
            outcome = outcome._replace(gaps=[_NOTHING_SEEN])
        for line in (f"Tested the data of {counted(outcome.evaluations, 'evaluation')} {reach}.", *notes(outcome)):
            terminal.say(line)
    fails = any(each.fails(fail_on or folders.config(outcome.root).fail_on) for each in findings)
    return FAILED if outcome.errors else FINDINGS if fails else CLEAN
