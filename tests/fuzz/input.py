"""Seeds for input.c: an input of each kind."""

from support import samples
from support.places import INPUTS


def seeds(work):
    return [*samples.assortment().values(), *map(samples.text, INPUTS.glob("*.ptx"))]
