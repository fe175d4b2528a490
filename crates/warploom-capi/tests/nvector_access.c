/* How SUNDIALS' vector tests reach the elements of a Warploom vector. */
#include <nvector_warploom.h>

#include "test_nvector.h"

static double *fetched(N_Vector x) {
    if (N_VCopyFromDevice_Warploom(x) || N_VGetStatus_Warploom(x)) exit(1);
    return N_VGetArrayPointer(x);
}

int check_ans(double expected, N_Vector x, sunindextype length) {
    const double *data = fetched(x);
    for (sunindextype i = 0; i < length; i++)
        if (!(fabs(data[i] - expected) <= 1e-14 * fabs(expected))) return 1;
    return 0;
}

void set_element_range(N_Vector x, sunindextype first, sunindextype last, double value) {
    double *data = fetched(x);
    for (sunindextype i = first; i <= last; i++) data[i] = value;
    N_VCopyToDevice_Warploom(x);
}

void set_element(N_Vector x, sunindextype i, double value) { set_element_range(x, i, i, value); }
double get_element(N_Vector x, sunindextype i) { return fetched(x)[i]; }
int has_data(N_Vector x) { return N_VGetDeviceArrayPointer(x) != NULL; }
double max_time(N_Vector x, double time) { (void)x; return time; }
void sync_device(N_Vector x) { (void)x; }
