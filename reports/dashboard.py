"""What the class page shows: its findings, and a table whose rows each finding can pick out."""

from collections import defaultdict
from typing import NamedTuple
from urllib.parse import quote

from fairdraw.reports import overview
from fairdraw.reports.attention import matters
from fairdraw.reports.clusters import clusters
from fairdraw.reports.names import page_names
from fairdraw.reports.records import Results, SubmissionResult
from fairdraw.reports.text import points


class Filter(NamedTuple):
    """An entry of the table's menu. It shows the rows that carry its tag."""

    menu: str
    label: str
    submissions: list[SubmissionResult]


def dashboard(results: Results) -> dict[str, object]:
    """The context of `pages/class.html`."""
    found, everything = matters(results), clusters(results)
    shared = [cluster for cluster in everything if not cluster.is_stray]
    bands = overview.distribution(results)

    filters: dict[str, Filter] = {}
    for matter in found:
        owners = [e.subject for e in matter.entries if isinstance(e.subject, SubmissionResult)]
        filters[matter.kind] = Filter("Needs attention", matter.heading, owners)
    filters |= _hand_filters(results) | _exercise_filters(results)
    for number, cluster in enumerate(shared, 1):
        owners = [failure.submission for failure in cluster.failures]
        filters[f"m{number}"] = Filter("Mistake", f"Mistake {number}", owners)
    for number, band in enumerate(bands):
        filters[f"b{number}"] = Filter("Total", f"Total from {points(band.low)}", band.submissions)
    filters = {tag: each for tag, each in filters.items() if each.submissions}

    tags = defaultdict(list)
    for tag, each in filters.items():
        for submission in each.submissions:
            tags[submission.id].append(tag)
    return {
        "results": results,
        "links": {id: f"students/{quote(name)}" for id, name in page_names(results).items()},
        "scores": overview.scores(results),
        "unmarked": overview.is_unmarked(results),
        "matters": found,
        "bands": bands,
        "rates": overview.pass_rates(results),
        "clusters": shared,
        "strays": [cluster.example for cluster in everything if cluster.is_stray],
        "table": overview.score_table(results),
        "items": list(dict.fromkeys(m.item for each in results.submissions for m in each.marks)),
        "filters": filters,
        "tags": tags,
    }


def _hand_filters(results: Results) -> dict[str, Filter]:
    late = [each for each in results.submissions if each.hand_in and each.hand_in.late]
    overridden = [each for each in results.submissions if any(r.override for r in each.exercises)]
    return {
        "late": Filter("Other", "Marked late", late),
        "overridden": Filter("Other", "Overridden", overridden),
    }


def _exercise_filters(results: Results) -> dict[str, Filter]:
    filters = {
        id: Filter("Did not pass", f"Not passed: {id}", []) for id in overview.exercise_ids(results)
    }
    for submission in results.submissions:
        for result in submission.exercises:
            if result.outcome != "passed":
                filters[result.id].submissions.append(submission)
    return {f"x{number}": each for number, each in enumerate(filters.values())}
