/* The conversions, products, plans and solver, on small matrices whose answers were worked out by hand. */
#include <math.h>

#include "check.h"

static const warploom_direction by_row = warploom_direction_row, by_column = warploom_direction_column;
static warploom_mat_descr zero, one;

static void three_calls(void) {
    int32_t *ptr = INTS(1, 2, 3), *ind = INTS(1, 2), *ptr_c = ZEROS(int32_t, 3), count;
    double *val = DOUBLES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    size_t bytes = 1;
    OK(warploom_dgebsr2gebsr_buffer_size(handle, by_column, 2, 2, 2, one, val, ptr, ind, 2, 3, 3, 4, &bytes));
    OK(warploom_gebsr2gebsr_nnz(handle, by_column, 2, 2, 2, one, ptr, ind, 2, 3, zero, ptr_c, 3, 4, &count, NULL));
    CHECK(bytes == 0 && count == 4);
    HOLDS(ptr_c, int32_t, 0, 2, 4);
    /* The second round has no count just before it. */
    for (int round = 0; round < 2; round++) {
        int32_t *ind_c = ZEROS(int32_t, 4);
        double *val_c = ZEROS(double, 48);
        OK(warploom_dgebsr2gebsr(handle, by_column, 2, 2, 2, one, val, ptr, ind, 2, 3, zero, val_c, ptr_c,
           ind_c, 3, 4, NULL));
        HOLDS(ind_c, int32_t, 0, 1, 0, 1);
        HOLDS(val_c, double, 1, 2, 0, 3, 4, 0, 5, 6, 0, 0, 0, 7, 0, 0, 9, 0, 0, 11, 0, 0, 0, 0, 0, 0,
              0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0, 10, 0, 0, 12, 0, 0, 0, 0, 0, 0, 0, 0);
    }
    FAILS(invalid_value, "4 blocks",
          warploom_dgebsr2gebsr(handle, by_column, 2, 2, 2, one, val, ptr, ind, 2, 3, zero, val, INTS(0, 1, 2),
                                ind, 3, 4, NULL));

    int32_t *device_count = INTS(9);
    OK(warploom_set_pointer_mode(handle, warploom_pointer_mode_device));
    OK(warploom_gebsr2gebsr_nnz(handle, by_row, 2, 0, 0, zero, NULL, NULL, 2, 3, one, ptr_c, 2, 2, device_count, NULL));
    OK(warploom_set_pointer_mode(handle, warploom_pointer_mode_host));
    HOLDS(device_count, int32_t, 0);
    HOLDS(ptr_c, int32_t, 1, 1, 1);
    OK(warploom_gebsr2gebsr_nnz(handle, by_row, 0, 0, 0, zero, NULL, NULL, 1, 1, zero, NULL, 2, 2, &count, NULL));
    CHECK(count == 0);
}

static void statuses(void) {
    int32_t *ptr = INTS(0, 2), *ind = INTS(0, 1), *out = INTS(7, 7), count = 7;
    warploom_mat_descr odd;
    OK(warploom_create_mat_descr(&odd));
#define COUNT(handle, dir, mb, descr, ind, rows) \
    warploom_gebsr2gebsr_nnz(handle, dir, mb, 2, 2, descr, ptr, ind, 1, 1, zero, out, rows, 2, &count, NULL)
    FAILS(invalid_handle, "handle", COUNT(NULL, by_row, 1, zero, ind, 2));
    FAILS(invalid_value, "`dir`", COUNT(handle, (warploom_direction)2, 1, zero, ind, 2));
    FAILS(invalid_size, "`mb`", COUNT(handle, by_row, -1, zero, ind, 2));
    FAILS(invalid_size, "0x2", COUNT(handle, by_row, 1, zero, ind, 0));
    FAILS(invalid_pointer, "`descr_a`", COUNT(handle, by_row, 1, NULL, ind, 2));
    FAILS(invalid_pointer, "`col_ind`", COUNT(handle, by_row, 1, zero, NULL, 2));
    FAILS(invalid_value, "row 0", COUNT(handle, by_row, 1, zero, INTS(1, 0), 2));
    OK(warploom_set_mat_storage_mode(odd, warploom_storage_mode_unsorted));
    FAILS(requires_sorted_storage, "unsorted", COUNT(handle, by_row, 1, odd, ind, 2));
    OK(warploom_set_mat_type(odd, warploom_matrix_type_symmetric));
    FAILS(not_implemented, "Symmetric", COUNT(handle, by_row, 1, odd, ind, 2));
    OK(warploom_destroy_mat_descr(odd));
    CHECK(count == 7);
    HOLDS(out, int32_t, 7, 7);
}

static void siblings(void) {
    /* [1 0 2; 0 3 0] */
    int32_t *ptr = INTS(0, 2, 3), *ind = INTS(0, 2, 1), *ptr_b = ZEROS(int32_t, 2), *ind_b = ZEROS(int32_t, 2), count;
    double *val = DOUBLES(1, 2, 3), *val_b = ZEROS(double, 8);
    OK(warploom_csr2bsr_nnz(handle, by_row, 2, 3, zero, ptr, ind, 2, one, ptr_b, &count));
    OK(warploom_dcsr2bsr(handle, by_row, 2, 3, zero, val, ptr, ind, 2, one, val_b, ptr_b, ind_b));
    CHECK(count == 2);
    HOLDS(val_b, double, 1, 0, 0, 3, 2, 0, 0, 0);

    int32_t *ptr_c = ZEROS(int32_t, 3), *ind_c = ZEROS(int32_t, 8);
    double *val_c = ZEROS(double, 8);
    OK(warploom_dbsr2csr(handle, by_row, 1, 2, one, val_b, ptr_b, ind_b, 2, zero, val_c, ptr_c, ind_c));
    HOLDS(ptr_c, int32_t, 0, 4, 8);
    HOLDS(ind_c, int32_t, 0, 1, 2, 3, 0, 1, 2, 3);
    HOLDS(val_c, double, 1, 0, 2, 0, 0, 3, 0, 0);

    OK(warploom_csr2gebsr_nnz(handle, by_column, 2, 3, zero, ptr, ind, zero, ptr_b, 2, 3, &count, NULL));
    OK(warploom_dcsr2gebsr(handle, by_column, 2, 3, zero, val, ptr, ind, zero, val_b, ptr_b, ind_b, 2, 3, NULL));
    HOLDS(val_b, double, 1, 0, 0, 3, 2, 0);

    int32_t *columns = ZEROS(int32_t, 4);
    OK(warploom_dgebsr2gebsc(handle, 2, 3, 3, DOUBLES(1, 2, 3, 4, 5, 6), ptr, ind, 1, 2, val_c, ind_c, columns,
                             warploom_action_numeric, warploom_index_base_zero, NULL));
    HOLDS(columns, int32_t, 0, 1, 2, 3);
    HOLDS(ind_c, int32_t, 0, 1, 0);
    HOLDS(val_c, double, 1, 2, 5, 6, 3, 4);
}

static void products_plans_and_solves(void) {
    /* [4 1; 1 3] */
    int32_t *ptr = INTS(0, 2, 4), *ind = INTS(0, 1, 0, 1), count, iterations;
    double *val = DOUBLES(4, 1, 1, 3), *x = DOUBLES(1, 2), *y = DOUBLES(NAN, INFINITY), alpha = 2, beta = 0;
    warploom_pattern pattern;
    OK(warploom_dgebsrmv(handle, by_row, warploom_operation_none, 2, 2, 4, &alpha, zero, val, ptr, ind, 1, 1,
       x, &beta, y));
    HOLDS(y, double, 12, 14);
    OK(warploom_create_pattern(handle, &pattern, 2, 2, 4, zero, ptr, ind, 1, 1));
    OK(warploom_dmultiply(handle, by_row, &alpha, pattern, val, x, &alpha, x));
    HOLDS(x, double, 14, 18);

    warploom_plan plan;
    int32_t *ptr_c = ZEROS(int32_t, 2), *ind_c = ZEROS(int32_t, 1);
    double *val_c = ZEROS(double, 6);
    OK(warploom_create_plan(handle, &plan, pattern, one, 2, 3, &count));
    OK(warploom_get_plan_indices(handle, plan, ptr_c, ind_c));
    OK(warploom_drefresh(handle, plan, by_row, val, val_c));
    CHECK(count == 1);
    HOLDS(ptr_c, int32_t, 1, 2);
    HOLDS(val_c, double, 4, 1, 0, 1, 3, 0);
    OK(warploom_destroy_plan(plan));

    warploom_solver solver;
    double found[2], residual;
    OK(warploom_dcreate_solver(handle, &solver, by_row, pattern, val));
    OK(warploom_destroy_pattern(pattern));
    FAILS(not_converged, "limit", warploom_dsolve(handle, solver, y, x, 1e-12, 0, NULL, NULL));
    FAILS(type_mismatch, "f32", warploom_ssolve(handle, solver, (float *)y, (float *)x, 1e-5, 9, NULL, NULL));
    OK(warploom_drefresh_solver(handle, solver, by_row, DOUBLES(8, 2, 2, 6)));
    OK(warploom_dsolve(handle, solver, y, y, 1e-12, 100, &iterations, &residual));
    OK(warploom_download(handle, found, y, sizeof found));
    CHECK(fabs(found[0] - 1) < 1e-11 && fabs(found[1] - 2) < 1e-11 && iterations > 0 && residual <= 1e-12);
    OK(warploom_destroy_solver(solver));
}

int main(void) {
    OK(warploom_create_handle(&handle, NULL));
    OK(warploom_create_mat_descr(&zero));
    OK(warploom_create_mat_descr(&one));
    OK(warploom_set_mat_index_base(one, warploom_index_base_one));
    three_calls();
    statuses();
    siblings();
    products_plans_and_solves();
    puts("sparse passed");
}
