/* After precompiling, calls need no new kernel. Each kernel leaves a file in the folder WARPLOOM_SAVE_SOURCES. */
#include <dirent.h>

#include "check.h"

enum { N = 512 };

static const double two = 2;

static int kernels(void) {
    DIR *folder = opendir(getenv("WARPLOOM_SAVE_SOURCES"));
    int count = 0;
    CHECK(folder);
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

/* A vector that begins with 3 and 4. */
static double *vector(void) { return uploaded((double[N]){3, 4}, N * sizeof(double)); }

static void level1(void) {
    double *x = vector(), *y = vector(), results[2];
    int64_t index;
    OK(warploom_dprecompile(handle, N));
    OK(warploom_dprecompile_batches(handle, N / 2, 2));
    int before = kernels();
    OK(warploom_dscal(handle, N, &two, x, 1));
    OK(warploom_dnrm2(handle, N, x, 1, results));
    CHECK(results[0] == 10);
    OK(warploom_drot(handle, N, x, 1, y, 1, &two, &two));
    OK(warploom_drotm(handle, N, x, 1, y, 1, (double[]){0, 0, 1, 1, 0}));
    OK(warploom_idamin(handle, N, x, 1, &index));
    OK(warploom_daxpy_strided_batched(handle, N / 2, &two, x, 1, N / 2, y, 1, N / 2, 2));
    OK(warploom_dasum_batched(handle, N / 2, ARRAY(const double *, x, y), 1, 2, results));
    CHECK(kernels() == before);
    OK(warploom_sscal(handle, N, &(float){2}, (float *)x, 1));
    CHECK(kernels() > before);
}

static void vector_operations(void) {
    double *x = vector(), *y = vector(), results[2];
    OK(warploom_dvector_precompile(handle, N, 2));
    int before = kernels();
    OK(warploom_dvector_linear_sum(handle, N, 1, x, 2, y, y));
    OK(warploom_dvector_quotient(handle, N, x, y, x));
    OK(warploom_dvector_linear_combination(handle, N, 2, (double[]){1, 2}, (const double *[]){y, y}, x));
    OK(warploom_dvector_dot_multi(handle, N, 2, y, (const double *[]){x, y}, results));
    CHECK(results[0] == 675 && results[1] == 225 && kernels() == before);
}

static void sparse(void) {
    const warploom_direction by_row = warploom_direction_row;
    int32_t *ptr = INTS(0, 2, 4), *ind = INTS(0, 1, 0, 1), *ptr_c = ZEROS(int32_t, 2), count;
    double *val = DOUBLES(4, 1, 1, 3), *val_c = ZEROS(double, 4), *y = DOUBLES(0, 1);
    warploom_mat_descr descr;
    warploom_pattern pattern;
    warploom_plan plan;
    OK(warploom_create_mat_descr(&descr));
    OK(warploom_create_pattern(handle, &pattern, 2, 2, 4, descr, ptr, ind, 1, 1));
    OK(warploom_dprecompile_sparse(handle, by_row, pattern, descr, 2, 2));
    int before = kernels();
    OK(warploom_dmultiply(handle, by_row, &two, pattern, val, DOUBLES(1, 2), &two, y));
    OK(warploom_csr2bsr_nnz(handle, by_row, 2, 2, descr, ptr, ind, 2, descr, ptr_c, &count));
    OK(warploom_dcsr2bsr(handle, by_row, 2, 2, descr, val, ptr, ind, 2, descr, val_c, ptr_c, ZEROS(int32_t, 1)));
    OK(warploom_create_plan(handle, &plan, pattern, descr, 2, 2, &count));
    OK(warploom_drefresh(handle, plan, by_row, val, val_c));
    HOLDS(y, double, 12, 16);
    CHECK(kernels() == before);
}

int main(void) {
    OK(warploom_create_handle(&handle, NULL));
    level1();
    vector_operations();
    sparse();
    puts("precompiling passed");
}
