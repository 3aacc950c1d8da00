"""The board as tables to publish, and as plain records for a spreadsheet."""

from collections.abc import Iterator

from escbench.report import wording
from escbench.report.board import Contest, Place, Ranking
from escbench.report.formats import Table, TableRow
from escbench.report.papers import Paper, Papers
from escbench.results import metrics
from escbench.results.titles import attribution

Fields = dict[str, object]


def ranking_table(contest: Contest, ranking: Ranking) -> Table:
    caption = (
        f"{contest.title}, {contest.protocol} protocol, {contest.folds}. "
        f"{ranking.title}. {contest.metric.heading} in percent, with its 95% interval. "
        "Beside a place is the 95% range of places."
    )
    hardware = contest.hardware[0] if contest.hardware else ""
    entries = [place.competitor.entry for place in ranking.places]
    sizes = wording.costs([entry.parameters for entry in entries])
    works = wording.costs([entry.macs for entry in entries])
    rows = []
    for place, parameters, macs in zip(ranking.places, sizes, works, strict=True):
        competitor, entry = place.competitor, place.competitor.entry
        cells = [
            place.label,
            competitor.name,
            wording.with_interval(competitor.estimate),
            *(wording.with_interval(entry.estimate(each.name)) for each in contest.further_metrics),
            parameters,
            macs,
            wording.milliseconds(competitor.latency_ms(hardware)),
            competitor.recipe,
            competitor.budget.rpartition(" ")[0] or wording.MISSING,
            str(len(entry.runs)),
        ]
        notes = [f"pretrained on {entry.about.pretraining}"] * competitor.pretrained
        notes += competitor.caveats + competitor.latency_notes(hardware)
        rows.append(TableRow(cells, wording.general(notes)))
    return Table(
        caption + f" Latency on {hardware}." * bool(hardware),
        [
            *[("Place", "l"), ("Model", "l")],
            *[(each.heading, "r") for each in (contest.metric, *contest.further_metrics)],
            *[("Params", "r"), ("MACs", "r")],
            *[("Latency", "r"), ("Recipe", "l"), ("Epochs", "r"), ("Seeds", "r")],
        ],
        rows,
    )


def ranking_records(contest: Contest, ranking: Ranking) -> list[Fields]:
    return [place_record(contest, ranking.title, place) for place in ranking.places]


def place_record(contest: Contest, ranking: str, place: Place) -> Fields:
    competitor, entry = place.competitor, place.competitor.entry
    hardware = next((name for name in contest.hardware if name in competitor.latencies), None)
    latency = competitor.latencies.get(hardware or "")
    onnx = latency and latency.onnx
    return {
        "dataset": contest.title,
        "protocol": contest.protocol,
        "ranking": ranking,
        "rank": place.rank,
        "rank_best": place.best,
        "rank_worst": place.worst,
        "model": entry.about.title + competitor.distinction,
        "metric": competitor.metric,
        "score": round(competitor.estimate.score, 6),
        "interval_low": round(competitor.estimate.interval[0], 6),
        "interval_high": round(competitor.estimate.interval[1], 6),
        **{each.key: round(entry.score(each.name), 6) for each in metrics.every()},
        "majority_share": round(entry.balance.majority_share, 6),
        "seeds": len(entry.runs),
        "parameters": entry.parameters,
        "macs": entry.macs,
        "latency_ms": latency and round(latency.median_ms, 4),
        "latency_hardware": hardware,
        "latency_busy": latency and latency.busy,
        "onnx_latency_ms": onnx and round(onnx.median_ms, 4),
        "onnx_bytes": onnx and onnx.file_bytes,
        "recipe": competitor.recipe,
        "epochs": entry.settings.epochs,
        "train_seconds": round(entry.train_seconds, 1),
        "feature_seconds": competitor.feature_seconds and round(competitor.feature_seconds, 1),
        "train_hardware": competitor.trained_on,
        "pretraining": entry.about.pretraining,
        "caveats": "; ".join(competitor.caveats),
        "citation": attribution(entry.runs[0]),
        "entry": entry.id,
    }


def papers_table(papers: Papers) -> Table:
    measured = papers.measured
    columns = [("Year", "l"), ("Authors", "l"), ("Method", "l"), ("Params", "r"), ("Split", "l")]
    for name, title in papers.datasets.items():
        columns.append((title, "r"))
        if name in measured:
            columns.append(("measured", "r"))

    def row(paper: Paper) -> TableRow:
        reported = paper.reported
        cells = [str(reported.year), reported.authors, reported.method]
        cells += [wording.count(reported.parameters), paper.split]
        notes = [reported.note, reported.pretraining and f"Pretrained on {reported.pretraining}"]
        for name, title in papers.datasets.items():
            cells.append(paper.figure(name) or wording.MISSING)
            if competitor := paper.measured.get(name):
                cells.append(wording.with_interval(competitor.entry.estimate()))
                notes += [f"{title}, measured: {note}" for note in paper.departures(name)]
            elif name in measured:
                cells.append(wording.MISSING)
        return TableRow(cells, [note for note in notes if note])

    caption = "Accuracy in percent as reported in each paper, on that paper's split."
    caption += " Measured figures are escbench's, with their 95% intervals." * bool(measured)
    return Table(caption, columns, list(map(row, papers.rows)))


def papers_records(papers: Papers) -> Iterator[Fields]:
    for paper in papers.rows:
        reported = paper.reported
        for name, title in papers.datasets.items():
            percent, competitor = reported.percent.get(name), paper.measured.get(name)
            if percent is None and not competitor:
                continue
            yield {
                "year": reported.year,
                "authors": reported.authors,
                "method": reported.method,
                "parameters": reported.parameters,
                "pretraining": paper.pretraining,
                "dataset": title,
                "split": paper.split,
                "reported": None if percent is None else round(percent / 100, 6),
                "measured": competitor and round(competitor.entry.accuracy, 6),
                "interval_low": competitor and round(competitor.entry.interval[0], 6),
                "interval_high": competitor and round(competitor.entry.interval[1], 6),
                "caveats": competitor and "; ".join(paper.departures(name)),
                "citation": reported.citation,
                "url": reported.url,
                "source": reported.source,
                "note": reported.note,
            }
