/* What SUNDIALS' own tests leave out: policies, the caller's memory, and operands that do not fit. */
#include <nvector_warploom.h>

#include "check.h"

int main(void) {
    SUNContext context;
    OK(warploom_create_handle(&handle, NULL));
    CHECK(!SUNContext_Create(0, &context));

    double *data = DOUBLES(1, -2, 3);
    N_Vector own = N_VMake_Warploom(3, NULL, data, NULL, context);
    N_VLinearSum(1, own, 2, own, own);
    HOLDS(data, double, 3, -6, 9);
    CHECK(!N_VCopyFromDevice_Warploom(own) && N_VGetArrayPointer(own)[2] == 9);

    WarploomExecPolicy strided = {warploom_policy_kind_grid_stride, 64, 3, NULL};
    WarploomExecPolicy reducing = {warploom_policy_kind_block_reduce, 128, 2, NULL};
    WarploomExecPolicy impossible = {warploom_policy_kind_thread_direct, 0, 0, NULL};
    N_Vector x = N_VNew_Warploom(100000, NULL, context);
    CHECK(N_VSetKernelExecPolicy_Warploom(x, &impossible, NULL) == -1);
    CHECK(N_VSetKernelExecPolicy_Warploom(x, &strided, &reducing) == 0);
    N_Vector constraints = N_VClone(x), mask = N_VClone(x);
    N_VConst(1, constraints);
    N_VGetArrayPointer(x)[0] = -1;
    CHECK(!N_VCopyToDevice_Warploom(x) && !N_VConstrMask(constraints, x, mask));
    CHECK(N_VL1Norm(mask) == 1 && N_VL1Norm(constraints) == 100000);
    CHECK(N_VSetKernelExecPolicy_Warploom(x, NULL, NULL) == 0 && N_VMin(x) == -1);

    N_VScale(2, x, own);
    HOLDS(data, double, 3, -6, 9);
    CHECK(N_VGetStatus_Warploom(own) && isnan(N_VMaxNorm(own)) && !N_VGetStatus_Warploom(x));
    CHECK(!N_VNew_Warploom(-1, NULL, context) && !N_VNew_Warploom(1, "abacus", context));

    N_VDestroy(x), N_VDestroy(constraints), N_VDestroy(mask), N_VDestroy(own);
    SUNContext_Free(&context);
    puts("N_Vector passed");
}
