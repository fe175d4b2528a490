/* Level 1 through handles: increments, overlaps, pointer modes, batches, mixed precision and refusals. */
#include "check.h"

static const double one = 1, two = 2;

static void increments(void) {
    double *x = DOUBLES(1, 2, 3), *y = DOUBLES(10, 0, 20, 0, 30), result;
    OK(warploom_daxpy(handle, 3, &two, x, -1, y, 2));
    HOLDS(y, double, 16, 0, 24, 0, 32);
    OK(warploom_daxpy(handle, 3, &one, x, 1, y, 0));
    OK(warploom_dcopy(handle, 2, x + 2, 0, y + 1, 2));
    HOLDS(y, double, 22, 3, 24, 3, 32);
    OK(warploom_dscal(handle, 3, &two, x, -1));
    HOLDS(x, double, 1, 2, 3);
    OK(warploom_ddot(handle, 3, x, 1, x, -1, &result));
    CHECK(result == 10);
    OK(warploom_dnrm2(handle, 3, x, 0, &result));
    CHECK(result == 0);
    OK(warploom_daxpy(handle, -1, NULL, NULL, 1, NULL, 1));
    OK(warploom_ddot(handle, 0, NULL, 1, NULL, 1, NULL));
}

static void overlaps(void) {
    double *x = DOUBLES(1, 2, 3, 4), zero = 0;
    OK(warploom_daxpy(handle, 3, &one, x, 1, x + 1, 1));
    HOLDS(x, double, 1, 3, 5, 7);
    OK(warploom_dcopy(handle, 4, x, -1, x, 1));
    OK(warploom_dswap(handle, 4, x, 1, x, 1));
    HOLDS(x, double, 7, 5, 3, 1);
    OK(warploom_daxpy(handle, 4, &one, x, 1, x, 1));
    OK(warploom_drot(handle, 2, x, 2, x + 1, 2, &zero, &one));
    HOLDS(x, double, 10, -14, 2, -6);
    OK(warploom_dvector_linear_sum(handle, 3, 1, x, 2, x + 1, x + 1));
    HOLDS(x, double, 10, -18, -10, -10);

    /* Long enough for several blocks or threads. */
    enum { N = 100000 };
    static double ramp[N];
    for (int i = 0; i < N; i++) ramp[i] = i;
    x = uploaded(ramp, sizeof ramp);
    OK(warploom_daxpy(handle, N - 1, &one, x, 1, x + 1, 1));
    OK(warploom_download(handle, ramp, x, sizeof ramp));
    for (int i = 1; i < N; i++) CHECK(ramp[i] == 2 * i - 1);
}

static void device_scalars(void) {
    double *x = DOUBLES(3, -4, 1), *result = DOUBLES(9), *rotation = DOUBLES(3, 4, 0, 0);
    int64_t *index = ZEROS(int64_t, 1);
    warploom_pointer_mode mode;
    OK(warploom_set_pointer_mode(handle, warploom_pointer_mode_device));
    OK(warploom_get_pointer_mode(handle, &mode));
    CHECK(mode == warploom_pointer_mode_device);
    OK(warploom_dscal(handle, 3, x, x, 1));
    OK(warploom_idamax(handle, 3, x, 1, index));
    HOLDS(index, int64_t, 2);
    OK(warploom_dnrm2(handle, 2, x, 1, x));
    HOLDS(x, double, 15, -12, 3);
    OK(warploom_dasum(handle, 0, NULL, 1, result));
    HOLDS(result, double, 0);
    OK(warploom_drotg(handle, rotation, rotation + 1, rotation + 2, rotation + 3));
    HOLDS(rotation, double, 5, 1 / 0.6, 0.6, 0.8);
    OK(warploom_set_pointer_mode(handle, warploom_pointer_mode_host));
}

static void batches(void) {
    double *x = DOUBLES(1, 2, 0, 4, 3), *y = DOUBLES(1, 1, 1, 1), results[2];
    double **xs = ARRAY(double *, x + 3, x);
    int64_t indices[2];
    OK(warploom_dscal_batched(handle, 2, &two, xs, 1, 2));
    HOLDS(x, double, 2, 4, 0, 8, 6);
    OK(warploom_daxpy_batched(handle, 2, &one, (const double *const *)xs, -1, xs, 1, 1));
    HOLDS(x, double, 2, 4, 0, 14, 14);
    OK(warploom_daxpy_strided_batched(handle, 2, &one, x, 1, 3, y, 2, 1, 2));
    HOLDS(y, double, 3, 15, 5, 15);
    OK(warploom_daxpy_strided_batched(handle, 2, &one, x, 1, 3, y, 1, 0, 2));
    HOLDS(y, double, 19, 33, 5, 15);
    OK(warploom_ddot_strided_batched(handle, 2, x, 1, 0, y, 1, 2, 2, results));
    CHECK(results[0] == 170 && results[1] == 70);
    OK(warploom_idamin_strided_batched(handle, 3, x, 1, 2, 2, indices));
    CHECK(indices[0] == 3 && indices[1] == 1);
    OK(warploom_dasum_batched(handle, 0, NULL, 1, 2, results));
    CHECK(results[0] == 0 && results[1] == 0);

    double *alphas = DOUBLES(2, 0, -1), *z = DOUBLES(1, 2, 3, 4);
    OK(warploom_set_pointer_mode(handle, warploom_pointer_mode_device));
    OK(warploom_set_batch_alpha_stride(handle, 2));
    OK(warploom_dscal_strided_batched(handle, 2, alphas, z, 1, 2, 2));
    OK(warploom_daxpy_strided_batched(handle, 2, alphas, z, 1, 0, z, 1, 2, 2));
    HOLDS(z, double, 6, 12, -5, -8);
    OK(warploom_dscal_strided_batched(handle, 2, z, z, 1, 2, 2));
    OK(warploom_dasum_strided_batched(handle, 2, z, 1, 2, 2, z + 1));
    HOLDS(z, double, 36, 108, 65, 40);
    OK(warploom_set_batch_alpha_stride(handle, 0));
    OK(warploom_set_pointer_mode(handle, warploom_pointer_mode_host));
}

/* Each member of a batch has its own rotation. The arrays of `place` are where the pointer mode says. */
static void batches_of_rotations(void *(*place)(const void *, size_t), int (*has)(const void *, const void *, size_t)) {
    double *givens = place(LIST(double, 3, 4, 0, 0, 0, 2, 9, 9));
    OK(warploom_drotg_strided_batched(handle, givens, 4, givens + 1, 4, givens + 2, 4, givens + 3, 4, 2));
    CHECK(has(givens, LIST(double, 5, 1 / 0.6, 0.6, 0.8, 2, 1, 0, 1)));
    FAILS(invalid_size, "`stride_b`", warploom_drotg_strided_batched(handle, givens, 4, givens + 1, 0, givens + 2, 4,
                                                                     givens + 3, 4, 2));
    OK(warploom_drotg_batched(handle, NULL, NULL, NULL, NULL, 0));

    /* d1, d2, x1, y1 and the five values of param, twice. */
    double *data = place(LIST(double, 1, 1, 2, 1, 9, 9, 9, 9, 9, 1, 1, 1, 0, 9, 9, 9, 9, 9));
    double **tables[5];
    for (int i = 0; i < 5; i++) tables[i] = place(LIST(double *, data + i, data + 9 + i));
    OK(warploom_drotmg_batched(handle, tables[0], tables[1], tables[2], (const double **)tables[3], tables[4], 2));
    CHECK(has(data, LIST(double, 0.8, 0.8, 2.5, 1, 0, 9, -0.5, 0.5, 9, 1, 1, 1, 0, -2, 9, 9, 9, 9)));

    double *x = DOUBLES(2, 7), *y = DOUBLES(1, 8);
    OK(warploom_drotm_strided_batched(handle, 1, x, 1, 1, y, 1, 1, data + 4, 9, 2));
    HOLDS(y, double, 0, 8);
    OK(warploom_drotm_batched(handle, 1, ARRAY(double *, x + 1, x), 1, ARRAY(double *, y + 1, y), 1,
                              (const double **)tables[4], 2));
    HOLDS(x, double, 2.5, 11);
}

static void *on_host(const void *data, size_t bytes) { return memcpy(malloc(bytes), data, bytes); }
static int host_holds(const void *data, const void *expected, size_t bytes) { return !memcmp(data, expected, bytes); }

static void mixed_precision(void) {
    const warploom_datatype f16 = warploom_datatype_f16, bf16 = warploom_datatype_bf16, f32 = warploom_datatype_f32;
    const warploom_datatype f64 = warploom_datatype_f64;
    uint16_t *x = ARRAY(uint16_t, 0x3e00, 0x4000), *y = ARRAY(uint16_t, 0x3f80, 0x4000), norm; /* 1.5, 2 and 1, 2 */
    float alpha = 2, *large = ARRAY(float, 4097, 1);
    double sum;
    OK(warploom_scal_ex(handle, 2, &alpha, f32, x, f16, 1, f32));
    OK(warploom_nrm2_ex(handle, 2, x, f16, 1, &norm, f16, f32));
    CHECK(norm == 0x4500);
    OK(warploom_axpy_strided_batched_ex(handle, 1, &alpha, f32, y, bf16, 1, 1, y, bf16, 1, 1, 2, f32));
    HOLDS(y, uint16_t, 0x4040, 0x40c0);
    OK(warploom_dot_ex(handle, 1, large, f32, 1, large, f32, 1, &sum, f64, f64));
    CHECK(sum == 4097.0 * 4097.0);
    const warploom_datatype c32 = warploom_datatype_c32;
    float *complex = ARRAY(float, 1, 2, 3, 4), product[2];
    OK(warploom_dotc_ex(handle, 1, complex, c32, 1, complex + 2, c32, 1, product, c32, c32));
    CHECK(product[0] == 11 && product[1] == -2);
    FAILS(not_implemented, "F16", warploom_scal_ex(handle, 2, &alpha, f64, x, f16, 1, f32));
    HOLDS(x, uint16_t, 0x4200, 0x4400);
}

static void refusals(void) {
    double *x = DOUBLES(1, 2);
    warploom_handle other = NULL;
    FAILS(invalid_handle, "warploom_dscal", warploom_dscal(NULL, 2, &two, x, 1));
    FAILS(invalid_pointer, "`alpha`", warploom_dscal(handle, 2, NULL, x, 1));
    FAILS(invalid_pointer, "`y`", warploom_dswap(handle, 2, x, 1, NULL, 1));
    FAILS(invalid_pointer, "`result`", warploom_dasum(handle, 0, x, 1, NULL));
    FAILS(invalid_pointer, "multiple of 8", warploom_dscal(handle, 1, &two, (double *)((char *)x + 1), 1));
    FAILS(invalid_size, "`x`", warploom_daxpy(handle, INT64_MAX, &two, x, INT64_MIN, x, 1));
    FAILS(invalid_value, "`mode`", warploom_set_pointer_mode(handle, (warploom_pointer_mode)7));
    FAILS(invalid_value, "0 threads", warploom_set_policy(handle, warploom_policy_kind_grid_stride, 0, 1));
    FAILS(invalid_value, "abacus", warploom_create_handle(&other, "abacus"));
    CHECK(other == NULL);
    HOLDS(x, double, 1, 2);
}

int main(void) {
    OK(warploom_create_handle(&handle, NULL));
    increments();
    overlaps();
    device_scalars();
    batches();
    batches_of_rotations(on_host, host_holds);
    OK(warploom_set_pointer_mode(handle, warploom_pointer_mode_device));
    batches_of_rotations(uploaded, holds);
    OK(warploom_set_pointer_mode(handle, warploom_pointer_mode_host));
    mixed_precision();
    refusals();
    OK(warploom_destroy_handle(handle));
    puts("level 1 passed");
}
