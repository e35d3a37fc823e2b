"""Show progress as bars on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn

from cisgraph.progress import listening


@contextmanager
def progress_bars(wanted: bool = True) -> Iterator[None]:
    """A bar for each step taken in the block, if standard error is a terminal or a notebook."""
    console = Console(stderr=True)
    if not wanted or not (console.is_terminal or console.is_jupyter):
        yield
        return
    name_column = TextColumn("{task.description}", markup=False)
    bars = Progress(
        SpinnerColumn(),
        name_column,
        BarColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    running: dict[str, TaskID] = {}

    def show(name: str, fraction: float) -> None:
        if name not in running:
            running[name] = bars.add_task(name, total=None)
        if fraction:
            bars.update(running.pop(name) if fraction == 1 else running[name], total=1, completed=fraction)

    with bars, listening(show):
        yield
