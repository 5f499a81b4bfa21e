"""Retrieval quality, as shape_evaluate() measures it, and whether copies find their originals."""

from pathlib import Path

from collection import Connection, Model, derived, generated, list_models, load
from measure import DEFAULT, OCTANTS, print_heading, print_row

RECIPES = (
    "rsh",
    "sil",
    "dbf",
    "dsr",
    "dbf+sil+rsh",
    OCTANTS,
    "pair",
    "pan",
    "pan+pair",
    "vlad",
    DEFAULT,
)
RERANK = "rerank => 200"
PLOTTED = ("dsr", OCTANTS, "pan+pair", DEFAULT, "  re-ranked")
COLUMNS = ("NN", "first tier", "second tier", "DCG", "mAP")

Curves = dict[str, list[float]]


def evaluate(connection: Connection, title: str, options: str, curves: Curves) -> None:
    call = f"SELECT * FROM shape_evaluate('models', {options or 'NULL'})"
    _, *scores, curves[title] = connection.execute(call).fetchall()[0]
    print_row([title, *(f"{100 * score:.1f}" for score in scores)])


def first_tier_without_own_class(connection: Connection, caution: int) -> float:
    """The classes form two halves, and each is the other's reference."""
    score = """SELECT sum(queries * first_tier) / sum(queries)
               FROM generate_series(0, 1) half,
                    shape_evaluate_labels('models', ('half_' || half)::regclass, caution => %s)
               WHERE hashtext(label) & 1 <> half"""
    return 100 * float(connection.execute(score, (caution,)).fetchall()[0][0] or 0)


def report_adaptive(connection: Connection, recipe: str) -> None:
    connection.execute(
        """DROP TABLE IF EXISTS generated_shapes;
           CREATE VIEW half_0 AS SELECT * FROM models WHERE hashtext(label) & 1 = 0;
           CREATE VIEW half_1 AS SELECT * FROM models WHERE hashtext(label) & 1 = 1"""
    )
    with generated(1000, seed=3) as folder:
        load(connection, "generated_shapes", list_models(folder), recipe)
    for title, options in [
        ("the query left out", "'models'"),
        ("the query left out, re-ranked", f"'models', {RERANK}"),
        ("the query in the reference", "'models', leave_out => false"),
        ("generated shapes as the reference", "'generated_shapes'"),
    ]:
        evaluate(connection, f"  adaptive, {title}", options, {})
    for title, caution in [
        ("half the classes, not the query's", 6),
        ("the same, with no caution", 0),
    ]:
        score = first_tier_without_own_class(connection, caution)
        print_row([f"  adaptive, {title}", "", f"{score:.1f}"])


def report_copies(connection: Connection, models: list[Model]) -> None:
    """A tie counts against the original."""
    rank = """SELECT count(*) FROM shape_extract(%b) copy, models original, models m
              WHERE original.id = %s AND m.descriptor <-> copy <= original.descriptor <-> copy"""
    print_heading("Turned, rescaled and re-tessellated copies", "first, %", "top 5, %")
    for mode in ("copy", "mirrored-copy"):
        copies = enumerate(derived(mode, models))
        ranks = [connection.execute(rank, (copy, n)).fetchall()[0][0] for n, copy in copies]
        shares = [100 * sum(rank <= top for rank in ranks) / len(ranks) for top in (1, 5)]
        print_row([mode, *(f"{share:.1f}" for share in shares)])


def plot(curves: Curves, title: str, path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": ""})
    figure, axes = pyplot.subplots(figsize=(4.6, 4), layout="tight")
    for name in reversed(PLOTTED):
        recalls = [(level + 1) / len(curves[name]) for level in range(len(curves[name]))]
        axes.plot(recalls, curves[name], label=name.replace("  ", f"{DEFAULT}, "))
    axes.set(title=title, xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left", fontsize="small")
    figure.savefig(path, metadata={"Date": None})


def report(connection: Connection, models: list[Model], plot_path: Path | None) -> None:
    labels = [model.label for model in models if model.label]
    if len(set(labels)) == len(labels):
        print("\nNo two models share a label, so quality cannot be measured.")
        return

    curves: Curves = {}
    print_heading(f"Quality on {len(models)} models, %", *COLUMNS)
    for recipe in RECIPES:
        connection.execute("DROP TABLE IF EXISTS models CASCADE")
        models = load(connection, "models", models, recipe)
        evaluate(connection, recipe, "", curves)
        if recipe in (OCTANTS, DEFAULT):
            evaluate(connection, "  re-ranked", RERANK, curves)
            report_adaptive(connection, recipe)
    report_copies(connection, models)
    if plot_path:
        plot(curves, plot_path.stem.upper(), plot_path)
