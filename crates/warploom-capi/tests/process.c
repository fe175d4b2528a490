/* What a host program does around its calls: threads, a fork after use, and surviving a panic. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

/* Only a build with the feature `emulated` has it. */
warploom_status warploom_provoke_panic(int32_t number) __attribute__((weak));

enum { THREADS = 4, SIDE = 40, ORDER = SIDE * SIDE, LONG = 1 << 18 };

static void *share_the_handle(void *number) {
    double own = *(int *)number, *x = DOUBLES(own, 2 * own), *y = ZEROS(double, 2), one = 1, sum;
    for (int round = 1; round <= 50; round++) {
        OK(warploom_daxpy(handle, 2, &one, x, 1, y, 1));
        OK(warploom_dasum(handle, 2, y, 1, &sum));
        CHECK(sum == 3 * own * round);
    }
    CHECK(!*warploom_last_error());
    FAILS(invalid_pointer, "`x`", warploom_dscal(handle, 2, &one, NULL, 1));
    return NULL;
}

static void threads(void) {
    pthread_t threads[THREADS];
    int numbers[THREADS] = {1, 2, 3, 4};
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, share_the_handle, &numbers[i]));
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
    CHECK(!*warploom_last_error());
}

/* A long sum, and a solve with no symmetry: both are worth other threads. */
static void use_every_core(void) {
    static int32_t ptr[ORDER + 1], ind[3 * ORDER];
    static double val[3 * ORDER], ones[LONG];
    double sum, residual, *x = ZEROS(double, ORDER);
    OK(warploom_dvector_fill(handle, LONG, 1, ones));
    OK(warploom_dasum(handle, LONG, ones, 1, &sum));
    CHECK(sum == LONG);

    int count = 0;
    for (int row = 0; row < ORDER; ptr[++row] = count) {
        if (row >= SIDE) ind[count] = row - SIDE, val[count++] = -1;
        ind[count] = row, val[count++] = 4;
        if (row + 1 < ORDER) ind[count] = row + 1, val[count++] = -2;
    }
    warploom_mat_descr descr;
    warploom_pattern pattern;
    warploom_solver solver;
    OK(warploom_create_mat_descr(&descr));
    OK(warploom_create_pattern(handle, &pattern, ORDER, ORDER, count, descr, ptr, ind, 1, 1));
    OK(warploom_dcreate_solver(handle, &solver, warploom_direction_row, pattern, val));
    OK(warploom_dsolve(handle, solver, ones, x, 1e-8, 1000, NULL, &residual));
    CHECK(fabs(4 * x[0] - 2 * x[1] - 1) < 1e-6);
}

static void fork_after_use(void) {
    int status;
    use_every_core();
    if (fork() == 0) {
        alarm(100);
        use_every_core();
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

static void panic(void) {
    double *x = DOUBLES(3, 4), norm;
    FAILS(internal_error, "provoked with 7", warploom_provoke_panic(7));
    OK(warploom_dnrm2(handle, 2, x, 1, &norm));
    CHECK(norm == 5);
}

int main(void) {
    char device[32];
    OK(warploom_create_handle(&handle, NULL));
    OK(warploom_get_device(handle, device, sizeof device));
    threads();
    if (strcmp(device, "cpu") == 0) fork_after_use();
    if (warploom_provoke_panic) panic();
    else puts("skipped: a panic, which needs the feature `emulated`");
    puts("the process passed");
}
