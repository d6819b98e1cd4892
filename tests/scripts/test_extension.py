"""The example notebook, and further cells after it, in a real kernel."""

from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLE = Path(__file__).parents[2] / "docs" / "example.ipynb"
MARKUP = "<img src=x onerror=alert(1)>"
BARE_IMPORT = "try: import experta\nexcept AttributeError: pass"  # it fails, and is the first thing tried
FURTHER = {
    "value": '%%clips other\n(defrule r (n ?n) => (printout t (div 1 ?n)))\n(create$ a "b")\n',
    "failure": "%%clips other --trace\n(assert (n 0))\n(run)",
    "exit": "%%clips other\n(printout t 1) (exit) (printout t 2)",
    "taken": "%%clips weather\n(run)",
    "asks": "import builtins\nbuiltins.input = lambda prompt='': 'Ada'\n"
    "asker = defrule.loads('(defrule ask => (printout t Name?) (read))')()\n"
    "with defrule.trace(asker) as page:\n    asker.reset(); asker.run()\npage",
    "waiting": "clips_engine.reset()\nwith Debugger(clips_engine) as debugger:\n    debugger.forward(1)\n"
    "why_not(debugger.moment, debugger.rule('direct'))",
    "matches": "from defrule.inspection.explaining.matches import matches\n"
    "matches(debugger.moment, debugger.rule('direct'))",
    "kept": "chain = why(debugger.moment, 4)\ndisplay(chain)\nprint(len(list(chain)))",
    "markup": "from defrule.facts.table import Column, Table\n"
    f"Table.of([Column.nominal('{MARKUP}', ['{MARKUP}']), Column.numeric('n', [None])])",
    "foreign": "class Own(list):\n    def _repr_html_(self): return '<i>own</i>'\n"
    "display(Own(), [1], (n for n in [1]))",
    "maths": "import matplotlib\nprint(matplotlib.rcParams['text.parse_math'])",
    "large": "many = ''.join(f'(defrule r{n} (n {n}) =>)' for n in range(61))\n"
    "defrule.show_network(defrule.loads(many)())",
    "unload": "%unload_ext defrule\nimport experta\nprint(experta.KnowledgeEngine.__module__)\nweather",
    "late": "%load_ext defrule",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """By cell id. An error in any of the example's cells is raised."""
    notebook = nbformat.read(EXAMPLE, as_version=4)
    for name, source in FURTHER.items():
        tags = ["raises-exception"] * (name in ("failure", "taken"))
        notebook.cells.append(nbformat.v4.new_code_cell(source, id=name, metadata={"tags": tags}))
    notebook.cells.insert(0, nbformat.v4.new_code_cell(BARE_IMPORT))
    folder = tmp_path_factory.mktemp("notebook")
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}).execute()
    return {cell.id: cell.get("outputs") for cell in notebook.cells}


def printed(outputs):
    return "".join(each.get("text", "") for each in outputs)


def shown(outputs, kind="text/html"):
    return [each.data.get(kind) for each in outputs if "data" in each]


def rows(outputs):
    root = ElementTree.fromstring(f"<div>{shown(outputs)[0]}</div>")
    return [[cell.text for cell in row] for row in root.iterfind(".//tr")]


def test_clips_cells_share_an_engine(outputs):
    assert ["f-3", "(parent cy di)"] in rows(outputs["engine"])
    assert printed(outputs["trace"]) == "ann is the oldest\n"
    assert printed(outputs["value"]) == '(a "b")\n'
    assert printed(outputs["exit"]) == "1"


def test_the_trace_page_is_shown_even_after_an_error(outputs):
    assert "(ancestor ann di)" in shown(outputs["trace"])[0]
    assert "rule r failed" in shown(outputs["failure"])[0]
    assert "Name?\\ufdd0Ada" in shown(outputs["asks"])[0]


def test_errors_give_the_cause_without_a_traceback(outputs):
    assert outputs["failure"][-1].traceback[0].startswith("<cell>:2:")
    assert outputs["taken"][-1].traceback == [
        "weather is not a CLIPS engine; choose another name after %%clips"
    ]


def test_expertas_programs_get_our_matcher_and_its_picture(outputs):
    assert "(not (police))" in shown(outputs["experta"], "image/svg+xml")[0]
    assert shown(outputs["large"], "image/svg+xml") == [None]
    assert "=> r60" in shown(outputs["large"], "text/plain")[0]
    assert "Experta was imported before this" in printed(outputs["late"])


def test_explanations_and_comparisons(outputs):
    assert ["f-3 (parent cy di)", "given"] in [row[:2] for row in rows(outputs["why"])]
    assert "<strong>oldest is" in shown(outputs["why-not"])[0]
    assert "direct: f-2 is on the agenda, behind 1 other." in shown(outputs["waiting"])[0]
    assert "3 facts" in shown(outputs["matches"])[0]
    assert printed(outputs["kept"]) == "2\n"
    assert all(part in shown(outputs["compare"])[0] for part in ("results differ", "Wait", "Stop"))


def test_tables_working_and_scores(outputs):
    assert rows(outputs["table"])[:2] == [
        ["id", "outlook", "temperature", "humidity", "windy", "play (target)"],
        ["1", "sunny", "hot", "high", "FALSE", "no"],
    ]
    assert rows(outputs["markup"]) == [["id", MARKUP, "n"], ["1", MARKUP, "?"]]
    assert any(row[:2] == ["chosen", "outlook"] and "0.2467" in row for row in rows(outputs["working"]))
    assert rows(outputs["scores"])[1:] == [
        ["yes", "9", "0", "1.000", "1.000"],
        ["no", "0", "5", "1.000", "1.000"],
    ]


def test_the_rest_of_the_notebook_is_left_alone(outputs):
    assert shown(outputs["foreign"]) == ["<i>own</i>", None, None]
    assert printed(outputs["maths"]) == "True\n"
    assert (printed(outputs["unload"]), shown(outputs["unload"])) == ("experta.engine\n", [None])
