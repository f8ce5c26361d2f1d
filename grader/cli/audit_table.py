"""Shows an audit: what was caught at how many draws, and which mutants survived."""

from statistics import median_low

from rich.console import Console
from rich.table import Table

from fairdraw.judge.audit.audit import Audit, AuditRow
from fairdraw.reports.text import printable


def print_audits(console: Console, audits: list[Audit]) -> None:
    for audit in audits:
        _print_audit(console, audit)
    mutants = [row for audit in audits for row in audit.mutants]
    faulty = [audit.id for audit in audits if not audit.sound]
    verdict = f"Faults in {', '.join(faulty)}." if faulty else "Every check did as it should."
    if mutants:
        verdict += f" {sum(row.as_it_should for row in mutants)} of {len(mutants)} mutants caught."
    console.print(verdict, style="bold red" if faulty else "bold green")


def _print_audit(console: Console, audit: Audit) -> None:
    console.print(audit.id, style="bold")
    console.print(_table(audit), soft_wrap=False)
    _print_margins(console, audit)
    _print_faults(console, audit)
    _print_survivors(console, audit)
    console.print()


def _table(audit: Audit) -> Table:
    table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
    table.add_column("")
    table.add_column("variant", min_width=38)
    table.add_column("outcome", min_width=8)
    table.add_column("draws", justify="right", min_width=7)
    table.add_column("")
    for row in audit.declared:
        table.add_row(
            _status(row),
            f"{row.variant.role} {row.variant.name}",
            row.result.outcome,
            _draws([row]),
            _remark(row),
            style=None if row.as_it_should else "red",
        )
    caught = [row for row in audit.mutants if row.as_it_should]
    if audit.mutants:
        draws = _draws([row for row in caught if row.result.outcome == "failed"])
        label = f"{len(caught)} of {len(audit.mutants)} mutants"
        table.add_row("", label, "caught", draws, "median" if draws else "")
    return table


def _print_margins(console: Console, audit: Audit) -> None:
    """Say how near each variant of an estimator came to its limit."""

    for row in audit.declared:
        if margin := row.result.margin:
            seen = f"{margin.what} is {margin.seen:.3g}, where {margin.side} {margin.limit:.3g}"
            console.print(printable(f"  {row.variant.name or 'solution'}: {seen} is right"))


def _print_faults(console: Console, audit: Audit) -> None:
    """Say what the check got wrong, and what it cannot see."""
    for row in audit.declared:
        if not row.as_it_should:
            details = " ".join([row.result.message, *row.result.notes])
            name = row.variant.name or f"the {row.variant.role}"
            console.print(printable(f"  fault: {name}: {details}"), style="red")
        elif row.passes_a_narrower_task:
            warning = (
                f"  warning: the mistake {row.variant.name} passes. Either it is none in this"
                " narrower task, or your cases and effect cannot reveal it."
            )
            console.print(printable(warning), style="yellow")
    for spot in audit.blind_spots:
        console.print(printable(f"  warning: {spot}"), style="yellow")


def _print_survivors(console: Console, audit: Audit) -> None:
    """Show each mutant that was not caught."""
    for row in audit.mutants:
        if (mutant := row.variant.mutant) and not row.as_it_should:
            fate = "survived" if row.result.outcome == "passed" else "could not be judged"
            console.print(printable(f"  warning: a mutant {fate} ({mutant.place})"), style="yellow")
            console.print(printable(f"    - {mutant.before}"), style="red")
            console.print(printable(f"    + {mutant.after}"), style="green")


def _status(row: AuditRow) -> str:
    if row.passes_a_narrower_task:
        return "note"
    return "ok" if row.as_it_should else "FAULT"


def _draws(rows: list[AuditRow]) -> str:
    draws = [row.result.draws for row in rows if row.result.draws]
    return f"{median_low(draws):,}" if draws else ""


def _remark(row: AuditRow) -> str:
    if row.variant.diagnosis and row.result.outcome != "passed":
        if row.result.diagnosis == row.variant.diagnosis:
            return "named"
        return "misnamed" if row.result.diagnosis else "not named"
    return "cut short" if row.result.cut_short else ""
