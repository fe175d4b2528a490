/* Sends cuSPARSE's deprecated block conversions to Warploom. Include it in place of cusparse.h; the calls keep their
   names, handles, descriptors and statuses, and follow the cuSPARSE handle's stream and pointer mode. */
#ifndef WARPLOOM_CUSPARSE_H
#define WARPLOOM_CUSPARSE_H

#include <cusparse.h>
#include <stdio.h>
#include <warploom.h>

/* What a thread keeps from one call to the next. It is never freed, so it has a stream of its own: the caller may
   destroy any other. */
typedef struct {
    warploom_handle handle;
    warploom_mat_descr from, to;
    cudaStream_t own, callers;
    cudaEvent_t event;
    int device;
} wlcs_state;

static inline cusparseStatus_t wlcs_status(warploom_status status) {
    switch (status) {
    case warploom_status_success: return CUSPARSE_STATUS_SUCCESS;
    case warploom_status_invalid_handle: return CUSPARSE_STATUS_NOT_INITIALIZED;
    case warploom_status_not_implemented: return CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED;
    case warploom_status_memory_error: return CUSPARSE_STATUS_ALLOC_FAILED;
    case warploom_status_internal_error: return CUSPARSE_STATUS_INTERNAL_ERROR;
    default: return CUSPARSE_STATUS_INVALID_VALUE;
    }
}

/* The two libraries number their bases, matrix types, directions and pointer modes alike. */
static inline warploom_status wlcs_describe(warploom_mat_descr *ours, cusparseMatDescr_t theirs) {
    warploom_status status = !theirs ? warploom_status_invalid_pointer
                           : *ours   ? warploom_status_success : warploom_create_mat_descr(ours);
    if (!status) status = warploom_set_mat_index_base(*ours, (warploom_index_base)cusparseGetMatIndexBase(theirs));
    return status ? status : warploom_set_mat_type(*ours, (warploom_matrix_type)cusparseGetMatType(theirs));
}

static inline warploom_status wlcs_order(wlcs_state *s, cudaStream_t earlier, cudaStream_t later) {
    int failed = cudaEventRecord(s->event, earlier) || cudaStreamWaitEvent(later, s->event, 0);
    return failed ? warploom_status_internal_error : warploom_status_success;
}

static inline warploom_status wlcs_open(wlcs_state *s, int device) {
    char name[32];
    warploom_destroy_handle(s->handle);
    if (s->own) cudaStreamDestroy(s->own);
    if (s->event) cudaEventDestroy(s->event);
    s->handle = NULL, s->own = NULL, s->event = NULL, s->device = -1;
    if (cudaStreamCreateWithFlags(&s->own, cudaStreamNonBlocking)
        || cudaEventCreateWithFlags(&s->event, cudaEventDisableTiming))
        return warploom_status_internal_error;
    snprintf(name, sizeof name, "cuda:%d", device);
    warploom_status status = warploom_create_handle(&s->handle, name);
    if (!status) status = warploom_set_stream(s->handle, s->own);
    if (!status) s->device = device;
    return status;
}

static inline warploom_status wlcs_enter(wlcs_state **state, cusparseHandle_t handle, cusparseMatDescr_t from,
                                         cusparseMatDescr_t to) {
    static __thread wlcs_state kept;
    warploom_status status = warploom_status_success;
    cusparsePointerMode_t mode;
    int device;
    *state = &kept;
    if (!handle || cusparseGetStream(handle, &kept.callers) || cusparseGetPointerMode(handle, &mode)
        || cudaGetDevice(&device))
        return warploom_status_invalid_handle;
    if (!kept.handle || kept.device != device) status = wlcs_open(&kept, device);
    if (!status) status = wlcs_order(&kept, kept.callers, kept.own);
    if (!status) status = warploom_set_pointer_mode(kept.handle, (warploom_pointer_mode)mode);
    if (!status) status = wlcs_describe(&kept.from, from);
    return status ? status : wlcs_describe(&kept.to, to);
}

/* A function whose parameters follow `h` and `dir`, and which describes `a` and `c` as `s->from` and `s->to`. */
#define WLCS_FUNCTION(name, a, c, call, ...) \
    static inline cusparseStatus_t name(cusparseHandle_t h, cusparseDirection_t direction, __VA_ARGS__) { \
        wlcs_state *s; \
        warploom_direction dir = (warploom_direction)direction; \
        warploom_status status = wlcs_enter(&s, h, a, c); \
        if (!status) status = call; \
        return wlcs_status(status ? status : wlcs_order(s, s->own, s->callers)); \
    }
#define WLCS_INDICES const int *ptr, const int *ind
#define WLCS_SOURCE(T) cusparseMatDescr_t a, const T *val, WLCS_INDICES
#define WLCS_TARGET(T) cusparseMatDescr_t c, T *val_c, int *ptr_c, int *ind_c

/* No buffer is used, but a size of 0 would make some callers' allocations fail. */
static inline warploom_status wlcs_size(warploom_status status, int *bytes) {
    if (!status && bytes) *bytes = 4;
    return status || bytes ? status : warploom_status_invalid_pointer;
}
static inline size_t *wlcs_unused_size(void) {
    static __thread size_t size;
    return &size;
}

WLCS_FUNCTION(wlcs_Xgebsr2gebsrNnz, a, c,
    warploom_gebsr2gebsr_nnz(s->handle, dir, mb, nb, nnzb, s->from, ptr, ind, ra, ca, s->to, ptr_c, rc, cc,
                             nnz, buffer),
    int mb, int nb, int nnzb, cusparseMatDescr_t a, WLCS_INDICES, int ra, int ca, cusparseMatDescr_t c, int *ptr_c,
    int rc, int cc, int *nnz, void *buffer)
WLCS_FUNCTION(wlcs_Xcsr2gebsrNnz, a, c,
    warploom_csr2gebsr_nnz(s->handle, dir, m, n, s->from, ptr, ind, s->to, ptr_c, rc, cc, nnz, buffer),
    int m, int n, cusparseMatDescr_t a, WLCS_INDICES, cusparseMatDescr_t c, int *ptr_c, int rc, int cc,
    int *nnz, void *buffer)
WLCS_FUNCTION(wlcs_Xcsr2bsrNnz, a, c,
    warploom_csr2bsr_nnz(s->handle, dir, m, n, s->from, ptr, ind, side, s->to, ptr_c, nnz),
    int m, int n, cusparseMatDescr_t a, WLCS_INDICES, int side, cusparseMatDescr_t c, int *ptr_c, int *nnz)

/* `P` and `T` are cuSPARSE's prefix and type, and `p` and `W` Warploom's. */
#define WLCS_TYPED(P, T, p, W) \
    WLCS_FUNCTION(wlcs_##P##gebsr2gebsr_bufferSize, a, a, \
        wlcs_size(warploom_##p##gebsr2gebsr_buffer_size(s->handle, dir, mb, nb, nnzb, s->from, (const W *)val, \
                                                        ptr, ind, ra, ca, rc, cc, wlcs_unused_size()), bytes), \
        int mb, int nb, int nnzb, WLCS_SOURCE(T), int ra, int ca, int rc, int cc, int *bytes) \
    WLCS_FUNCTION(wlcs_##P##gebsr2gebsr, a, c, \
        warploom_##p##gebsr2gebsr(s->handle, dir, mb, nb, nnzb, s->from, (const W *)val, ptr, ind, ra, ca, s->to, \
                                  (W *)val_c, ptr_c, ind_c, rc, cc, buffer), \
        int mb, int nb, int nnzb, WLCS_SOURCE(T), int ra, int ca, WLCS_TARGET(T), int rc, int cc, void *buffer) \
    WLCS_FUNCTION(wlcs_##P##csr2gebsr_bufferSize, a, a, \
        wlcs_size(warploom_##p##csr2gebsr_buffer_size(s->handle, dir, m, n, s->from, (const W *)val, ptr, ind, rc, cc, \
                                                      wlcs_unused_size()), bytes), \
        int m, int n, WLCS_SOURCE(T), int rc, int cc, int *bytes) \
    WLCS_FUNCTION(wlcs_##P##csr2gebsr, a, c, \
        warploom_##p##csr2gebsr(s->handle, dir, m, n, s->from, (const W *)val, ptr, ind, s->to, (W *)val_c, ptr_c, \
                                ind_c, rc, cc, buffer), \
        int m, int n, WLCS_SOURCE(T), WLCS_TARGET(T), int rc, int cc, void *buffer) \
    WLCS_FUNCTION(wlcs_##P##csr2bsr, a, c, \
        warploom_##p##csr2bsr(s->handle, dir, m, n, s->from, (const W *)val, ptr, ind, side, s->to, (W *)val_c, \
                              ptr_c, ind_c), \
        int m, int n, WLCS_SOURCE(T), int side, WLCS_TARGET(T)) \
    WLCS_FUNCTION(wlcs_##P##gebsr2csr, a, c, \
        warploom_##p##gebsr2csr(s->handle, dir, mb, nb, s->from, (const W *)val, ptr, ind, ra, ca, s->to, (W *)val_c, \
                                ptr_c, ind_c), \
        int mb, int nb, WLCS_SOURCE(T), int ra, int ca, WLCS_TARGET(T)) \
    WLCS_FUNCTION(wlcs_##P##bsr2csr, a, c, \
        warploom_##p##bsr2csr(s->handle, dir, mb, nb, s->from, (const W *)val, ptr, ind, side, s->to, \
                              (W *)val_c, ptr_c, ind_c), \
        int mb, int nb, WLCS_SOURCE(T), int side, WLCS_TARGET(T))

WLCS_TYPED(S, float, s, float)
WLCS_TYPED(D, double, d, double)
WLCS_TYPED(C, cuComplex, c, warploom_float_complex)
WLCS_TYPED(Z, cuDoubleComplex, z, warploom_double_complex)

#define cusparseXgebsr2gebsrNnz wlcs_Xgebsr2gebsrNnz
#define cusparseXcsr2gebsrNnz wlcs_Xcsr2gebsrNnz
#define cusparseXcsr2bsrNnz wlcs_Xcsr2bsrNnz
#define cusparseSgebsr2gebsr_bufferSize wlcs_Sgebsr2gebsr_bufferSize
#define cusparseDgebsr2gebsr_bufferSize wlcs_Dgebsr2gebsr_bufferSize
#define cusparseCgebsr2gebsr_bufferSize wlcs_Cgebsr2gebsr_bufferSize
#define cusparseZgebsr2gebsr_bufferSize wlcs_Zgebsr2gebsr_bufferSize
#define cusparseSgebsr2gebsr wlcs_Sgebsr2gebsr
#define cusparseDgebsr2gebsr wlcs_Dgebsr2gebsr
#define cusparseCgebsr2gebsr wlcs_Cgebsr2gebsr
#define cusparseZgebsr2gebsr wlcs_Zgebsr2gebsr
#define cusparseScsr2gebsr_bufferSize wlcs_Scsr2gebsr_bufferSize
#define cusparseDcsr2gebsr_bufferSize wlcs_Dcsr2gebsr_bufferSize
#define cusparseCcsr2gebsr_bufferSize wlcs_Ccsr2gebsr_bufferSize
#define cusparseZcsr2gebsr_bufferSize wlcs_Zcsr2gebsr_bufferSize
#define cusparseScsr2gebsr wlcs_Scsr2gebsr
#define cusparseDcsr2gebsr wlcs_Dcsr2gebsr
#define cusparseCcsr2gebsr wlcs_Ccsr2gebsr
#define cusparseZcsr2gebsr wlcs_Zcsr2gebsr
#define cusparseScsr2bsr wlcs_Scsr2bsr
#define cusparseDcsr2bsr wlcs_Dcsr2bsr
#define cusparseCcsr2bsr wlcs_Ccsr2bsr
#define cusparseZcsr2bsr wlcs_Zcsr2bsr
#define cusparseSgebsr2csr wlcs_Sgebsr2csr
#define cusparseDgebsr2csr wlcs_Dgebsr2csr
#define cusparseCgebsr2csr wlcs_Cgebsr2csr
#define cusparseZgebsr2csr wlcs_Zgebsr2csr
#define cusparseSbsr2csr wlcs_Sbsr2csr
#define cusparseDbsr2csr wlcs_Dbsr2csr
#define cusparseCbsr2csr wlcs_Cbsr2csr
#define cusparseZbsr2csr wlcs_Zbsr2csr

#endif
