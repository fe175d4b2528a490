/* cuSPARSE's conversion calls, on its own handle, stream and memory. It needs an NVIDIA GPU and the CUDA toolkit. */
#include <warploom_cusparse.h>

#include "check.h"

int main(void) {
    cusparseHandle_t theirs;
    cusparseMatDescr_t descr;
    cudaStream_t stream;
    const cusparseDirection_t by_row = CUSPARSE_DIRECTION_ROW;
    OK(warploom_create_handle(&handle, "cuda:0"));
    CHECK(!cusparseCreate(&theirs) && !cusparseCreateMatDescr(&descr));
    CHECK(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) && !cusparseSetStream(theirs, stream));
    OK(warploom_set_stream(handle, stream));

    int *ptr = INTS(0, 2, 3), *ind = INTS(0, 2, 0), *ptr_c = ZEROS(int, 2), *ind_c = ZEROS(int, 2), bytes, count;
    double *val = DOUBLES(1, 2, 3, 4, 5, 6), *val_c;
    CHECK(!cudaMalloc((void **)&val_c, 8 * sizeof(double)));
    CHECK(!cusparseDgebsr2gebsr_bufferSize(theirs, by_row, 2, 3, 3, descr, val, ptr, ind, 1, 2, 2, 2, &bytes));
    CHECK(!cusparseXgebsr2gebsrNnz(theirs, by_row, 2, 3, 3, descr, ptr, ind, 1, 2, descr, ptr_c, 2, 2, &count, NULL));
    CHECK(!cusparseDgebsr2gebsr(theirs, by_row, 2, 3, 3, descr, val, ptr, ind, 1, 2, descr, val_c, ptr_c,
          ind_c, 2, 2, NULL));
    CHECK(count == 2);
    HOLDS(ind_c, int, 0, 2);
    HOLDS(val_c, double, 1, 2, 5, 6, 3, 4, 0, 0);

    /* Going back to a stream, and destroying one that both libraries have used. */
    cudaStream_t next;
    CHECK(!cudaStreamCreateWithFlags(&next, cudaStreamNonBlocking) && !cusparseSetStream(theirs, next));
    OK(warploom_set_stream(handle, next));
    OK(warploom_set_stream(handle, stream));
    OK(warploom_dscal(handle, 6, &(double){2}, val, 1));
    OK(warploom_set_stream(handle, NULL));
    CHECK(!cudaStreamDestroy(stream));
    OK(warploom_set_stream(handle, next));

    CHECK(!cusparseXcsr2bsrNnz(theirs, by_row, 2, 3, descr, ptr, ind, 2, descr, ptr_c, &count));
    CHECK(!cusparseDcsr2bsr(theirs, by_row, 2, 3, descr, val, ptr, ind, 2, descr, val_c, ptr_c, ind_c));
    HOLDS(val_c, double, 2, 0, 6, 0, 4, 0, 0, 0);
    CHECK(cusparseXcsr2bsrNnz(theirs, by_row, 2, 3, descr, ptr, ind, 0, descr, ptr_c, &count)
          == CUSPARSE_STATUS_INVALID_VALUE);
    puts("cuSPARSE's names passed");
}
