"""nvJitLink for Linux reads no object for Windows, and passes over one in an archive in silence."""

from support import samples
from support.coff import coff_object, library_of, plain_object
from support.faces import LIBRARY, OBJECT, SM_80, Api, Direct, Input, link


def test_object(real):
    given = [Input(coff_object(samples.fatbin()), OBJECT)]
    assert link(Direct, real, SM_80, given).code
    ours = link(Api, real, SM_80, given)
    assert ours.code == 3 and "is an object for Windows" in ours.errors


def test_library(real):
    given = [Input(library_of(coff_object(samples.fatbin())), LIBRARY)]
    assert b"store_seven" not in (link(Direct, real, SM_80, given).output or b"")
    ours = link(Api, real, SM_80, given)
    assert ours.code == 3 and "has an object for Windows" in ours.errors


def test_member_without_device_code_does_no_harm(real):
    given = [Input(samples.archive(samples.host_object(), plain_object()), LIBRARY)]
    assert b"store_seven" in link(Api, real, SM_80, given).output
