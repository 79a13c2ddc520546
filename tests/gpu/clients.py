"""Real users of nvJitLink. A script: it runs the one that is named, and checks its values."""

import ctypes as c
import sys

import cupy as cp
import numpy as np
from cuda import core, pathfinder

device = core.Device()
device.set_current()
ARCH = f"sm_{device.arch}"


def compiled(source, kind):
    options = core.ProgramOptions(
        arch=ARCH, relocatable_device_code=True, link_time_optimization=kind == "ltoir" or None
    )
    return core.Program(source, "c++", options).compile(kind)


def linker(kind):
    caller = """
    extern __device__ int thrice(int);
    extern "C" __global__ void go(int *v) { v[threadIdx.x] = thrice(v[threadIdx.x]); }"""
    callee = "__device__ int thrice(int v) { return 3 * v; }"
    options = core.LinkerOptions(arch=ARCH, link_time_optimization=kind == "ltoir" or None)
    linked = core.Linker(compiled(caller, kind), compiled(callee, kind), options=options).link(
        "cubin"
    )

    values = cp.arange(32, dtype=cp.int32)
    device.sync()
    stream = device.create_stream()
    core.launch(
        stream, core.LaunchConfig(grid=1, block=32), linked.get_kernel("go"), values.data.ptr
    )
    stream.sync()
    np.testing.assert_array_equal(values.get(), 3 * np.arange(32))


def cufft():
    callback = """
    __device__ float2 load_doubled(void *data, unsigned long long at, void *, void *) {
        float2 value = ((float2 *)data)[at];
        return make_float2(2 * value.x, 2 * value.y);
    }"""
    signal = np.random.default_rng(1).random(256).astype(np.complex64)
    with cp.fft.config.set_cufft_callbacks(
        cb_load=callback, cb_load_name="load_doubled", cb_ver="jit"
    ):
        spectrum = cp.fft.fft(cp.asarray(signal))
    np.testing.assert_allclose(spectrum.get(), np.fft.fft(2 * signal), atol=1e-3)


def cusparse():
    """C = max over k of (A + B), plus 100: no built-in product gives that."""
    library = c.CDLL(pathfinder.load_nvidia_dynamic_lib("cusparse").abs_path)
    float32, int32, row_major, size = 0, 2, 2, c.c_int64(4)

    def call(name, *arguments):
        assert library["cusparse" + name](*arguments) == 0, name

    def create(name, *arguments):
        call("Create" + name, c.byref(handle := c.c_void_p()), *arguments)
        return handle

    def at(array):
        return c.c_void_p(array.data.ptr)

    a, b = np.random.default_rng(1).integers(1, 50, (2, 4, 4)).astype(np.float32)
    rows, columns = cp.arange(0, 17, 4, dtype=cp.int32), cp.tile(cp.arange(4, dtype=cp.int32), 4)
    on_a, on_b, on_c = cp.asarray(a), cp.asarray(b), cp.zeros((4, 4), cp.float32)
    sparse = create(
        "Csr", size, size, c.c_int64(16), at(rows), at(columns), at(on_a), int32, int32, 0, float32
    )
    dense = [
        create("DnMat", size, size, size, at(each), float32, row_major) for each in (on_b, on_c)
    ]

    operators = []
    for name, value in (
        ("add_op", "x > y ? x : y"),
        ("mul_op", "x + y"),
        ("epilogue", "x + y + 100"),
    ):
        code = bytes(
            compiled(
                f"__device__ float {name}(float x, float y) {{ return {value}; }}", "ltoir"
            ).code
        )
        operators += [code, c.c_size_t(len(code))]

    plan, room = c.c_void_p(), c.c_size_t()
    call(
        "SpMMOp_createPlan",
        create(""),
        c.byref(plan),
        0,
        0,
        sparse,
        *dense,
        float32,
        0,
        *operators,
        c.byref(room),
    )
    workspace = cp.empty(room.value + 1, cp.uint8)
    call("SpMMOp", plan, at(workspace))
    np.testing.assert_array_equal(on_c.get(), (a[:, :, None] + b).max(axis=1) + 100)


globals()[sys.argv[1]](*sys.argv[2:])
