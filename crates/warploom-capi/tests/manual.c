/* Runs the examples of docs/c.md, which `run` saves as example1.c and so on, and checks what they did. */
#include <nvector_warploom.h>

#include "check.h"

static void level1(void) {
    double *x = DOUBLES(1, 2), *y = DOUBLES(10, 20), alpha = 2;
    int64_t n = 2;
    void *stream = NULL;
    {
#include "example1.c"
    }
    HOLDS(y, double, 12, 24);
}

static void sparse(void) {
    /* [4 1; 1 3] */
    int32_t mb = 2, nb = 2, nnzb = 4, nnzb_c, iterations, *row_ptr = INTS(0, 2, 4), *col_ind = INTS(0, 1, 0, 1);
    int32_t *row_ptr_c = ZEROS(int32_t, 2), *col_ind_c = ZEROS(int32_t, 1);
    double *val = DOUBLES(4, 1, 1, 3), *val_c = ZEROS(double, 9), alpha = 1, beta = 0, residual = 1;
    double *x = DOUBLES(1, 2), *y = ZEROS(double, 2), *b = DOUBLES(5, 4);
    warploom_direction dir = warploom_direction_row;
    warploom_mat_descr descr, descr_c;
    warploom_pattern pattern;
    warploom_plan plan;
    warploom_solver solver;
    OK(warploom_create_mat_descr(&descr));
    OK(warploom_create_mat_descr(&descr_c));
#include "example2.c"
    HOLDS(y, double, 6, 7);
    HOLDS(val_c, double, 4, 1, 0, 1, 3, 0, 0, 0, 0);
    CHECK(residual <= 1e-8);
}

static void vector(void) {
    SUNContext context;
    void *stream = NULL;
    CHECK(!SUNContext_Create(0, &context));
    N_Vector v = N_VNew_Warploom(1000, NULL, context);
#include "example3.c"
    N_VConst(2, v);
    CHECK(N_VL1Norm(v) == 2000);
}

int main(void) {
    OK(warploom_create_handle(&handle, NULL));
    level1();
    sparse();
    vector();
    CHECK(!*warploom_last_error());
    puts("the manual passed");
}
