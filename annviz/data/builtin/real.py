"""The real data sets that ship with annviz."""

from dataclasses import dataclass, replace

from annviz.data.table import Table
from annviz.errors import InputError, nearest
from annviz_resources import resource


@dataclass(frozen=True)
class RealSet:
    """A shipped CSV file, what it teaches, and whose it is."""

    label: str
    description: str
    credit: str
    licence: str
    target: str


REAL: dict[str, RealSet] = {
    "iris": RealSet(
        label="Iris flowers",
        description="Tell three species apart by four measurements: one is easy, and two overlap.",
        credit="Fisher (1936), UCI, doi:10.24432/C56C76",
        licence="CC BY 4.0",
        target="species",
    ),
    "penguins": RealSet(
        label="Palmer penguins",
        description="Name a penguin's species from field notes that mix numbers, words and missing cells.",
        credit="Horst, Hill and Gorman (2020), doi:10.5281/zenodo.3960218",
        licence="CC0",
        target="species",
    ),
    "wine": RealSet(
        label="Wine",
        description="Name the grape from 13 measurements whose sizes differ so much that scaling matters.",
        credit="Aeberhard and Forina (1992), UCI, doi:10.24432/C5PC7J",
        licence="CC BY 4.0",
        target="cultivar",
    ),
    "breast-cancer": RealSet(
        label="Breast cancer",
        description="Tell benign from malignant by 30 measurements, where the two mistakes differ in cost.",
        credit="Wolberg, Mangasarian, Street and Street (1993), UCI, doi:10.24432/C5DW2B",
        licence="CC BY 4.0",
        target="diagnosis",
    ),
    "digits": RealSet(
        label="Handwritten digits",
        description="Read digits of 8 × 8 pixels, where each first-layer neuron's weights form a picture.",
        credit="Alpaydin and Kaynak (1998), UCI, doi:10.24432/C50P49",
        licence="CC BY 4.0",
        target="digit",
    ),
    "auto-mpg": RealSet(
        label="Fuel economy",
        description="Predict a car's miles per gallon, which falls with weight along a curve, not a line.",
        credit="Quinlan (1993), UCI, doi:10.24432/C5859H",
        licence="CC BY 4.0",
        target="mpg",
    ),
}


def load_real(name: str) -> Table:
    """A shipped data set, with its usual target."""
    from annviz.data.readers.reading import read_table  # pandas is slow to import, and menus need only REAL

    if name not in REAL:
        raise InputError(f"There is no real data set called '{name}'. {nearest(name, REAL)}")
    table = read_table(resource("data", f"{name}.csv"))
    return replace(table, name=name, target=(REAL[name].target,))
