"""Calls in the wrong order."""

import ctypes as c

import pytest
from support import samples
from support.child import survive
from support.faces import *

GOOD = Input(samples.text("store.ptx"), PTX)
BAD = Input(samples.text("store.ptx").replace(b"ret;", b"oops;"), PTX)
both_faces = pytest.mark.parametrize("face", [Api, Dropin])


def steps(face, real, function):
    return survive(lambda: function(face(real)))


@both_faces
def test_going_on_after_a_failed_create(face, real):
    def go_on(job):
        return [
            job.create([*LTO, "-x"]),
            job.add(GOOD),
            job.complete(),
            job.get("Cubin")[0],
            job.destroy(),
        ]

    assert steps(face, real, go_on) == [1, 1, 1, 1, 0]


@both_faces
def test_steps_after_complete(face, real):
    def go_on(job):
        assert [job.create(SM_80), job.add(GOOD), job.complete()] == [0, 0, 0]
        return job.add(GOOD), job.complete(), job.log("Error"), job.destroy()

    add, complete, log, destroy = steps(face, real, go_on)
    assert (add, complete, destroy) == (3 if face is Dropin and real.major == 12 else 6, 6, 0)
    assert "came after the job was completed" in log


@both_faces
def test_destroy_of_a_destroyed_copy(face, real):
    def destroy_twice(job):
        job.create(SM_80)
        copy = c.c_void_p(job.handle.value)
        assert job.destroy() == 0 and not job.handle
        job.handle = copy
        return job.complete(), job.destroy()

    assert steps(face, real, destroy_twice) == (3, 3)


def test_complete_after_a_failed_add(real):
    def go_on(job):
        codes = [job.create(SM_80), job.add(BAD), job.add(GOOD), job.complete()]
        return codes, job.get("Cubin"), job.log("Info")

    assert steps(Api, real, go_on)[:2] == ([0, 4, 4, 4], (4, None))
    ours, theirs = steps(Dropin, real, go_on), steps(Direct, real, go_on)
    assert ours[:2] == theirs[:2] and ours[0] == [0, 4, 0, 0]
    assert "nvjl: an input was refused earlier" in ours[2]


@both_faces
def test_outputs_that_the_job_lacks(face, real):
    def ask(job):
        job.create(SM_80)
        early = job.get("Cubin")[0]
        job.add(GOOD)
        job.complete()
        return early, job.get("Ptx")[0], job.get("Cubin")[0], job.log("Error")

    *codes, log = steps(face, real, ask)
    assert codes == [6, 3, 0]
    assert "until the job has been completed" in log and "needs the options -lto and -ptx" in log

    inputs = [Input(samples.nvrtc("LTOIR"), LTOIR)]
    outcome = link(face, real, [*LTO, "-ptx"], inputs, "Cubin")
    assert outcome.code == 6 and "gives PTX" in outcome.errors


@both_faces
def test_an_unknown_target_does_not_spoil_later_jobs(face, real):
    known = "-arch=sm_100a" if real.within("12.8") else "-arch=sm_90"

    def alternate():
        return [face(real).link([arch], [GOOD]).code for arch in ["-arch=sm_130", known] * 4]

    codes = survive(alternate)
    assert all(codes[::2]) and not any(codes[1::2])
