/* CVODE on Fisher's equation, with the vector and the right-hand side (reaction_diffusion.rs) on the best device.
   It prints the population's mean and peak at five times. */
#include <cvode/cvode.h>
#include <nvector_warploom.h>
#include <sunlinsol/sunlinsol_spgmr.h>

enum { POINTS = 512 };

int fisher_rate(const char *device, size_t n, double *u, double *rate, double diffusion);

static int right_hand_side(double t, N_Vector u, N_Vector rate, void *diffusion) {
    (void)t;
    return fisher_rate(N_VGetDevice_Warploom(u), POINTS, N_VGetDeviceArrayPointer(u), N_VGetDeviceArrayPointer(rate),
                       *(double *)diffusion);
}

int main(void) {
    double diffusion = 25, t = 0;
    SUNContext context;
    if (SUNContext_Create(0, &context)) return 1;
    N_Vector u = N_VNew_Warploom(POINTS, NULL, context);
    if (!u) return fprintf(stderr, "%s\n", warploom_last_error()), 1;
    N_VEnableFusedOps_Warploom(u, SUNTRUE);
    for (int i = 0; i < POINTS; i++) N_VGetArrayPointer(u)[i] = 0.1 * exp(-pow((i - POINTS / 2) / 10.0, 2));

    void *cvode = CVodeCreate(CV_BDF, context);
    SUNLinearSolver gmres = SUNLinSol_SPGMR(u, SUN_PREC_NONE, 0, context);
    int failed = N_VCopyToDevice_Warploom(u) || CVodeInit(cvode, right_hand_side, t, u)
              || CVodeSetUserData(cvode, &diffusion) || CVodeSStolerances(cvode, 1e-8, 1e-12)
              || CVodeSetLinearSolver(cvode, gmres, NULL);
    for (int end = 1; end <= 5 && !failed; end++) {
        failed = CVode(cvode, end, u, &t, CV_NORMAL) < 0;
        printf("t = %g: mean %.8f, peak %.8f\n", t, N_VL1Norm(u) / POINTS, N_VMaxNorm(u));
    }

    CVodeFree(&cvode);
    SUNLinSolFree(gmres);
    N_VDestroy(u);
    SUNContext_Free(&context);
    return failed;
}
