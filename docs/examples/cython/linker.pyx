# cython: language_level=3
cimport nvjl


def link(const unsigned char[::1] code not None, bytes arch not None = b"-arch=sm_80"):
    """Links one input to a cubin. Other threads run meanwhile."""
    cdef const char *option = arch
    cdef const void *data = &code[0]
    cdef const void *cubin
    cdef nvjl.nvjl_link *job
    cdef nvjl.nvjl_result result
    cdef size_t size

    with nogil:
        nvjl.nvjl_link_create(&job, NULL, &option, 1)
        nvjl.nvjl_link_add_data(job, nvjl.NVJL_INPUT_ANY, data, code.shape[0], NULL)
        nvjl.nvjl_link_complete(job)
        result = nvjl.nvjl_link_get_cubin(job, &cubin, &size)
    try:
        if result != nvjl.NVJL_SUCCESS:
            raise RuntimeError(nvjl.nvjl_link_error_log(job, NULL).decode(errors="replace"))
        return (<const char *>cubin)[:size]
    finally:
        nvjl.nvjl_link_destroy(&job)
