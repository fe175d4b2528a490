/* Scales a vector on the best device, and prints its norm. */
#include <stdio.h>
#include <warploom.h>

int main(void) {
    const double values[] = {3, 4}, alpha = 2;
    double norm = 0;
    warploom_handle handle = NULL;
    warploom_buffer buffer = NULL;
    void *x = NULL; /* A pointer from cudaMalloc or hipMalloc does as well. */

    int failed = warploom_create_handle(&handle, NULL)
              || warploom_create_buffer(handle, &buffer, sizeof values, &x)
              || warploom_upload(handle, x, values, sizeof values)
              || warploom_dscal(handle, 2, &alpha, x, 1)
              || warploom_dnrm2(handle, 2, x, 1, &norm);
    if (failed) fprintf(stderr, "%s\n", warploom_last_error());
    else printf("%g\n", norm);

    warploom_destroy_buffer(handle, buffer);
    warploom_destroy_handle(handle);
    return failed;
}
