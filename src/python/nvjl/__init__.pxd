# SPDX-License-Identifier: MIT
# The C API for Cython: "cimport nvjl". nvjl.h is the reference.

cdef extern from "nvjl.h" nogil:
    ctypedef enum nvjl_result:
        NVJL_SUCCESS
        NVJL_ERROR_UNRECOGNIZED_OPTION
        NVJL_ERROR_MISSING_ARCH
        NVJL_ERROR_INVALID_INPUT
        NVJL_ERROR_PTX_COMPILE
        NVJL_ERROR_NVVM_COMPILE
        NVJL_ERROR_INTERNAL
        NVJL_ERROR_THREADPOOL
        NVJL_ERROR_UNRECOGNIZED_INPUT
        NVJL_ERROR_FINALIZE
        NVJL_ERROR_NULL_INPUT
        NVJL_ERROR_INCOMPATIBLE_OPTIONS
        NVJL_ERROR_INCORRECT_INPUT_TYPE
        NVJL_ERROR_ARCH_MISMATCH
        NVJL_ERROR_OUTDATED_LIBRARY
        NVJL_ERROR_MISSING_FATBIN
        NVJL_ERROR_UNRECOGNIZED_ARCH
        NVJL_ERROR_UNSUPPORTED_ARCH
        NVJL_ERROR_LTO_NOT_ENABLED
        NVJL_ERROR_WORKER_DIED
        NVJL_ERROR_TIMEOUT
        NVJL_ERROR_NO_WORKER
        NVJL_ERROR_NO_LIBRARY
        NVJL_ERROR_OUT_OF_MEMORY

    ctypedef enum nvjl_input_type:
        NVJL_INPUT_NONE
        NVJL_INPUT_CUBIN
        NVJL_INPUT_PTX
        NVJL_INPUT_LTOIR
        NVJL_INPUT_FATBIN
        NVJL_INPUT_OBJECT
        NVJL_INPUT_LIBRARY
        NVJL_INPUT_INDEX
        NVJL_INPUT_ANY

    ctypedef struct nvjl_link
    ctypedef struct nvjl_library
    ctypedef struct nvjl_list

    const char *nvjl_version()
    const char *nvjl_result_name(nvjl_result result)
    const char *nvjl_result_description(nvjl_result result)

    nvjl_result nvjl_link_create(nvjl_link **link, const nvjl_library *library,
                                 const char *const *options, size_t count)
    nvjl_result nvjl_link_destroy(nvjl_link **link)
    nvjl_result nvjl_link_add_data(nvjl_link *link, nvjl_input_type type, const void *data,
                                   size_t size, const char *name)
    nvjl_result nvjl_link_add_file(nvjl_link *link, nvjl_input_type type, const char *path)
    nvjl_result nvjl_link_complete(nvjl_link *link)
    nvjl_result nvjl_link_get_cubin(nvjl_link *link, const void **cubin, size_t *size)
    nvjl_result nvjl_link_get_ptx(nvjl_link *link, const char **ptx, size_t *size)
    nvjl_result nvjl_link_get_ltoir(nvjl_link *link, const void **ltoir, size_t *size)
    const char *nvjl_link_error_log(nvjl_link *link, size_t *length)
    const char *nvjl_link_info_log(nvjl_link *link, size_t *length)

    nvjl_result nvjl_library_open(nvjl_library **library, unsigned major)
    nvjl_result nvjl_library_open_path(nvjl_library **library, const char *path)
    void nvjl_library_close(nvjl_library *library)
    const char *nvjl_library_error(const nvjl_library *library)
    const char *nvjl_library_path(const nvjl_library *library)
    nvjl_result nvjl_library_version(const nvjl_library *library, unsigned *major, unsigned *minor)
    int nvjl_library_supports(const nvjl_library *library, const char *what)

    nvjl_result nvjl_list_create(nvjl_list **list)
    void nvjl_list_destroy(nvjl_list *list)
    size_t nvjl_list_count(const nvjl_list *list)
    const char *nvjl_list_path(const nvjl_list *list, size_t index)
    const char *nvjl_list_origin(const nvjl_list *list, size_t index)
    const char *nvjl_list_rejection(const nvjl_list *list, size_t index)
    int nvjl_list_version(const nvjl_list *list, size_t index, unsigned *major, unsigned *minor)
    int nvjl_list_selected(const nvjl_list *list, size_t index)
