"""Seeds for coff.c: an object in each layout, and a library."""

from support import samples
from support.coff import coff_object, library_of


def seeds(work):
    plain, big = coff_object(samples.fatbin()), coff_object(samples.fatbin(), "-mbig-obj")
    return [plain, big, coff_object(samples.fatbin(), rdc=False), library_of(plain, big)]
