/* An N_Vector for SUNDIALS 6 and 7 on any Warploom device. It is all in this header, so that it takes the layout and
   the index type of the SUNDIALS that the program is built with. docs/c.md is its manual. */
#ifndef NVECTOR_WARPLOOM_H
#define NVECTOR_WARPLOOM_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sundials/sundials_nvector.h>
#include <warploom.h>

#if SUNDIALS_VERSION_MAJOR < 6 || !defined(SUNDIALS_DOUBLE_PRECISION)
#error "Warploom's N_Vector needs SUNDIALS 6 or later, in double precision"
#endif

/* What warploom_set_policy takes, and the stream that the work goes to. */
typedef struct {
    warploom_policy_kind kind;
    int32_t threads;
    int64_t blocks;
    void *stream;
} WarploomExecPolicy;

/* The handles that a vector shares with its clones. */
typedef struct {
    warploom_handle elementwise, reduction;
    char device[32];
    int users;
    warploom_status first_failure;
} wlnv_place;

typedef struct {
    wlnv_place *place;
    sunindextype length;
    double *host, *device;  /* One and the same on the CPU. */
    double *own_host;       /* What the vector frees, if anything. */
    warploom_buffer own_device;
} wlnv_content;

static inline wlnv_content *wlnv(N_Vector v) { return (wlnv_content *)v->content; }
static inline size_t wlnv_bytes(N_Vector v) { return (size_t)wlnv(v)->length * sizeof(double); }
static inline int wlnv_on_cpu(N_Vector v) { return strcmp(wlnv(v)->place->device, "cpu") == 0; }

/* The first failure of an operation on this vector or its clones, most of which cannot return one. */
static inline warploom_status N_VGetStatus_Warploom(N_Vector v) { return wlnv(v)->place->first_failure; }

static inline int wlnv_check(N_Vector v, warploom_status status) {
    if (status && !N_VGetStatus_Warploom(v)) {
        fprintf(stderr, "%s\n", warploom_last_error());
        wlnv(v)->place->first_failure = status;
    }
    return status ? -1 : 0;
}

/* The data of an operand of `lead`. One of another length or device gives NULL, which the library refuses. */
static inline double *wlnv_data(N_Vector lead, N_Vector v) {
    wlnv_content *a = wlnv(lead), *b = wlnv(v);
    int fits = a->length == b->length && (a->place == b->place || strcmp(a->place->device, b->place->device) == 0);
    if (!fits) fprintf(stderr, "Warploom's N_Vector: two vectors differ in length or device\n");
    return fits ? b->device : NULL;
}

static inline void wlnv_leave(wlnv_place *place) {
    if (!place || __atomic_sub_fetch(&place->users, 1, __ATOMIC_ACQ_REL) > 0) return;
    warploom_destroy_handle(place->elementwise);
    warploom_destroy_handle(place->reduction);
    free(place);
}

static inline int wlnv_open(warploom_handle *handle, const char *device, const WarploomExecPolicy *policy,
                            void *stream) {
    return warploom_create_handle(handle, device) || warploom_set_stream(*handle, stream)
        || (policy && warploom_set_policy(*handle, policy->kind, policy->threads, policy->blocks));
}

static inline wlnv_place *wlnv_new_place(const char *device, const WarploomExecPolicy *elementwise,
                                         const WarploomExecPolicy *reduction) {
    void *stream = elementwise ? elementwise->stream : reduction ? reduction->stream : NULL;
    wlnv_place *place = (wlnv_place *)calloc(1, sizeof *place);
    if (!place) return NULL;
    place->users = 1;
    if (wlnv_open(&place->elementwise, device, elementwise, stream)
        || warploom_get_device(place->elementwise, place->device, sizeof place->device)
        || wlnv_open(&place->reduction, place->device, reduction, stream)) {
        wlnv_leave(place);
        return NULL;
    }
    return place;
}

/* ---- The host's and the device's data */

static inline double *N_VGetDeviceArrayPointer_Warploom(N_Vector v) { return wlnv(v)->device; }
static inline const char *N_VGetDevice_Warploom(N_Vector v) { return wlnv(v)->place->device; }

/* On a GPU this is a second array, which is made on first use. Only the two copies below touch it. */
static inline double *N_VGetHostArrayPointer_Warploom(N_Vector v) {
    wlnv_content *content = wlnv(v);
    if (!content->host && content->device) {
        free(content->own_host);
        content->host = content->own_host = (double *)calloc(wlnv_bytes(v) + 1, 1);
    }
    return content->host;
}

static inline void N_VSetHostArrayPointer_Warploom(double *data, N_Vector v) {
    wlnv(v)->host = data;
    if (wlnv_on_cpu(v)) wlnv(v)->device = data;
}

static inline void N_VSetDeviceArrayPointer_Warploom(double *data, N_Vector v) {
    wlnv(v)->device = data;
    if (wlnv_on_cpu(v)) wlnv(v)->host = data;
}

static inline int wlnv_pack(N_Vector v, void *buffer) {
    return wlnv_check(v, warploom_download(wlnv(v)->place->elementwise, buffer, wlnv(v)->device, wlnv_bytes(v)));
}

static inline int wlnv_unpack(N_Vector v, void *buffer) {
    return wlnv_check(v, warploom_upload(wlnv(v)->place->elementwise, wlnv(v)->device, buffer, wlnv_bytes(v)));
}

static inline int N_VCopyToDevice_Warploom(N_Vector v) {
    return wlnv_on_cpu(v) ? 0 : wlnv_unpack(v, N_VGetHostArrayPointer_Warploom(v));
}

static inline int N_VCopyFromDevice_Warploom(N_Vector v) {
    return wlnv_on_cpu(v) ? 0 : wlnv_pack(v, N_VGetHostArrayPointer_Warploom(v));
}

/* ---- Operations. In these two macros `WLNV_D(v)` is an operand's data. */

#define WLNV_D(v) wlnv_data(lead, v)
#define WLNV_ELEMENTWISE(name, parameters, ...) \
    static inline void wlnv_##name parameters { \
        N_Vector lead = z; \
        wlnv_check(z, warploom_dvector_##name(wlnv(z)->place->elementwise, wlnv(z)->length, __VA_ARGS__, WLNV_D(z))); \
    }
/* After any failure a reduction gives `spoiled`, so that stale data cannot pass for an answer. */
#define WLNV_REDUCTION(type, spoiled, name, parameters, function, ...) \
    static inline type wlnv_##name parameters { \
        N_Vector lead = x; \
        type result = spoiled; \
        wlnv_check(x, function(wlnv(x)->place->reduction, wlnv(x)->length, __VA_ARGS__, &result)); \
        return N_VGetStatus_Warploom(x) ? spoiled : result; \
    }

WLNV_ELEMENTWISE(linear_sum, (double a, N_Vector x, double b, N_Vector y, N_Vector z), a, WLNV_D(x), b, WLNV_D(y))
WLNV_ELEMENTWISE(fill, (double c, N_Vector z), c)
WLNV_ELEMENTWISE(product, (N_Vector x, N_Vector y, N_Vector z), WLNV_D(x), WLNV_D(y))
WLNV_ELEMENTWISE(quotient, (N_Vector x, N_Vector y, N_Vector z), WLNV_D(x), WLNV_D(y))
WLNV_ELEMENTWISE(scale, (double c, N_Vector x, N_Vector z), c, WLNV_D(x))
WLNV_ELEMENTWISE(abs, (N_Vector x, N_Vector z), WLNV_D(x))
WLNV_ELEMENTWISE(inverse, (N_Vector x, N_Vector z), WLNV_D(x))
WLNV_ELEMENTWISE(add_constant, (N_Vector x, double b, N_Vector z), WLNV_D(x), b)
WLNV_ELEMENTWISE(compare, (double c, N_Vector x, N_Vector z), c, WLNV_D(x))
WLNV_REDUCTION(double, NAN, dot, (N_Vector x, N_Vector y), warploom_ddot, WLNV_D(x), 1, WLNV_D(y), 1)
WLNV_REDUCTION(double, NAN, l1_norm, (N_Vector x), warploom_dasum, WLNV_D(x), 1)
WLNV_REDUCTION(double, NAN, max_norm, (N_Vector x), warploom_dvector_max_norm, WLNV_D(x))
WLNV_REDUCTION(double, NAN, min, (N_Vector x), warploom_dvector_min, WLNV_D(x))
WLNV_REDUCTION(double, NAN, min_quotient, (N_Vector x, N_Vector y), warploom_dvector_min_quotient, WLNV_D(x), WLNV_D(y))
WLNV_REDUCTION(double, NAN, squares, (N_Vector x, N_Vector w), warploom_dvector_weighted_square_sum, WLNV_D(x),
               WLNV_D(w))
WLNV_REDUCTION(double, NAN, masked_squares, (N_Vector x, N_Vector w, N_Vector id),
               warploom_dvector_weighted_square_sum_masked, WLNV_D(x), WLNV_D(w), WLNV_D(id))
WLNV_REDUCTION(int, 0, inverse_test, (N_Vector x, N_Vector z), warploom_dvector_inverse_test, WLNV_D(x), WLNV_D(z))
WLNV_REDUCTION(int, 0, constraint_mask, (N_Vector c, N_Vector x, N_Vector m), warploom_dvector_constraint_mask,
               WLNV_D(c), WLNV_D(x), WLNV_D(m))
#undef WLNV_D
#undef WLNV_ELEMENTWISE
#undef WLNV_REDUCTION

static inline double wlnv_root_mean(double sum, N_Vector x) { return sqrt(sum / fmax(1, (double)wlnv(x)->length)); }
static inline double wlnv_wl2_norm(N_Vector x, N_Vector w) { return sqrt(wlnv_squares(x, w)); }
static inline double wlnv_wrms_norm(N_Vector x, N_Vector w) { return wlnv_root_mean(wlnv_squares(x, w), x); }
static inline double wlnv_masked_wrms_norm(N_Vector x, N_Vector w, N_Vector id) {
    return wlnv_root_mean(wlnv_masked_squares(x, w, id), x);
}

/* The data of several operands, for the caller to free. NULL, for want of memory, is refused by the library. */
static inline double **wlnv_list(N_Vector lead, int count, N_Vector *vectors) {
    double **list = count < 0 ? NULL : (double **)calloc((size_t)count + 1, sizeof *list);
    for (int j = 0; list && j < count; j++) list[j] = wlnv_data(lead, vectors[j]);
    return list;
}

static inline int wlnv_linear_combination(int count, double *c, N_Vector *X, N_Vector z) {
    double **xs = wlnv_list(z, count, X);
    warploom_status status = warploom_dvector_linear_combination(
        wlnv(z)->place->elementwise, wlnv(z)->length, count, c, (const double *const *)xs, wlnv(z)->device);
    free(xs);
    return wlnv_check(z, status);
}

static inline int wlnv_scale_add_multi(int count, double *a, N_Vector x, N_Vector *Y, N_Vector *Z) {
    double **ys = wlnv_list(x, count, Y), **zs = wlnv_list(x, count, Z);
    warploom_status status = warploom_dvector_scale_add_multi(
        wlnv(x)->place->elementwise, wlnv(x)->length, count, a, wlnv(x)->device, (const double *const *)ys, zs);
    free(ys);
    free(zs);
    return wlnv_check(x, status);
}

static inline int wlnv_dot_multi(int count, N_Vector x, N_Vector *Y, double *dots) {
    double **ys = wlnv_list(x, count, Y);
    warploom_status status = warploom_dvector_dot_multi(
        wlnv(x)->place->reduction, wlnv(x)->length, count, wlnv(x)->device, (const double *const *)ys, dots);
    free(ys);
    return wlnv_check(x, status);
}

/* ---- Settings, which clones inherit */

static inline int N_VEnableFusedOps_Warploom(N_Vector v, int enable) {
    v->ops->nvlinearcombination = enable ? wlnv_linear_combination : NULL;
    v->ops->nvscaleaddmulti = enable ? wlnv_scale_add_multi : NULL;
    v->ops->nvdotprodmulti = enable ? wlnv_dot_multi : NULL;
    return 0;
}

/* Copies two policies, which must have one stream. NULL restores the default. A refusal returns -1 and
   changes nothing. */
static inline int N_VSetKernelExecPolicy_Warploom(N_Vector v, const WarploomExecPolicy *elementwise,
                                                  const WarploomExecPolicy *reduction) {
    wlnv_place *old = wlnv(v)->place, *place;
    if (elementwise && reduction && elementwise->stream != reduction->stream) return -1;
    if (warploom_synchronize(old->elementwise)) return -1;
    if (!(place = wlnv_new_place(old->device, elementwise, reduction))) return -1;
    place->first_failure = old->first_failure;
    wlnv(v)->place = place;
    wlnv_leave(old);
    return 0;
}

/* ---- Making and freeing */

static inline N_Vector_ID wlnv_id(N_Vector v) { (void)v; return SUNDIALS_NVEC_CUSTOM; }
static inline sunindextype wlnv_length(N_Vector v) { return wlnv(v)->length; }
static inline void wlnv_space(N_Vector v, sunindextype *reals, sunindextype *integers) {
    *reals = wlnv(v)->length;
    *integers = 1;
}
static inline int wlnv_buffer_size(N_Vector v, sunindextype *size) { *size = (sunindextype)wlnv_bytes(v); return 0; }

static inline void wlnv_destroy(N_Vector v) {
    if (v && v->content) {
        warploom_destroy_buffer(wlnv(v)->place->elementwise, wlnv(v)->own_device);
        wlnv_leave(wlnv(v)->place);
        free(wlnv(v)->own_host);
        free(v->content);
    }
    if (v) N_VFreeEmpty(v);
}

/* A vector with no operations and no data. It takes over one use of `place`. */
static inline N_Vector wlnv_bare(sunindextype length, wlnv_place *place, SUNContext context) {
    int is_possible = length >= 0 && (uint64_t)length < SIZE_MAX / sizeof(double);
    N_Vector v = place && is_possible ? N_VNewEmpty(context) : NULL;
    if (!v || !(v->content = calloc(1, sizeof(wlnv_content)))) {
        wlnv_leave(place);
        wlnv_destroy(v);
        return NULL;
    }
    wlnv(v)->place = place;
    wlnv(v)->length = length;
    return v;
}

static inline N_Vector wlnv_with_data(N_Vector v) {
    void *data;
    if (!v || warploom_create_buffer(wlnv(v)->place->elementwise, &wlnv(v)->own_device, wlnv_bytes(v), &data)) {
        wlnv_destroy(v);
        return NULL;
    }
    N_VSetDeviceArrayPointer_Warploom((double *)data, v);
    return v;
}

static inline N_Vector wlnv_clone_empty(N_Vector w) {
    __atomic_add_fetch(&wlnv(w)->place->users, 1, __ATOMIC_RELAXED);
    N_Vector v = wlnv_bare(wlnv(w)->length, wlnv(w)->place, w->sunctx);
    if (v) *v->ops = *w->ops;
    return v;
}

static inline N_Vector wlnv_clone(N_Vector w) { return wlnv_with_data(wlnv_clone_empty(w)); }

/* A vector with no data, on a device as warploom_create_handle names it. A failure gives NULL. */
static inline N_Vector N_VNewEmpty_Warploom(sunindextype length, const char *device, SUNContext context) {
    N_Vector v = wlnv_bare(length, wlnv_new_place(device, NULL, NULL), context);
    if (!v) return NULL;
    N_Vector_Ops ops = v->ops;
    ops->nvgetvectorid = wlnv_id;
    ops->nvclone = wlnv_clone;
    ops->nvcloneempty = wlnv_clone_empty;
    ops->nvdestroy = wlnv_destroy;
    ops->nvspace = wlnv_space;
    ops->nvgetlength = wlnv_length;
#if SUNDIALS_VERSION_MAJOR > 6 || SUNDIALS_VERSION_MINOR >= 5
    ops->nvgetlocallength = wlnv_length;
#endif
    ops->nvgetarraypointer = N_VGetHostArrayPointer_Warploom;
    ops->nvgetdevicearraypointer = N_VGetDeviceArrayPointer_Warploom;
    ops->nvsetarraypointer = N_VSetHostArrayPointer_Warploom;
    ops->nvlinearsum = wlnv_linear_sum;
    ops->nvconst = wlnv_fill;
    ops->nvprod = wlnv_product;
    ops->nvdiv = wlnv_quotient;
    ops->nvscale = wlnv_scale;
    ops->nvabs = wlnv_abs;
    ops->nvinv = wlnv_inverse;
    ops->nvaddconst = wlnv_add_constant;
    ops->nvcompare = wlnv_compare;
    ops->nvwrmsnorm = wlnv_wrms_norm;
    ops->nvwrmsnormmask = wlnv_masked_wrms_norm;
    ops->nvwl2norm = wlnv_wl2_norm;
    ops->nvdotprod = ops->nvdotprodlocal = wlnv_dot;
    ops->nvmaxnorm = ops->nvmaxnormlocal = wlnv_max_norm;
    ops->nvmin = ops->nvminlocal = wlnv_min;
    ops->nvl1norm = ops->nvl1normlocal = wlnv_l1_norm;
    ops->nvinvtest = ops->nvinvtestlocal = wlnv_inverse_test;
    ops->nvconstrmask = ops->nvconstrmasklocal = wlnv_constraint_mask;
    ops->nvminquotient = ops->nvminquotientlocal = wlnv_min_quotient;
    ops->nvwsqrsumlocal = wlnv_squares;
    ops->nvwsqrsummasklocal = wlnv_masked_squares;
    ops->nvdotprodmultilocal = wlnv_dot_multi;
    ops->nvbufsize = wlnv_buffer_size;
    ops->nvbufpack = wlnv_pack;
    ops->nvbufunpack = wlnv_unpack;
    return v;
}

/* A vector of zeros. */
static inline N_Vector N_VNew_Warploom(sunindextype length, const char *device, SUNContext context) {
    return wlnv_with_data(N_VNewEmpty_Warploom(length, device, context));
}

/* A vector on the caller's arrays, which it never frees. On the CPU either may be NULL, and `device_data` wins. */
static inline N_Vector N_VMake_Warploom(sunindextype length, double *host_data, double *device_data, const char *device,
                                        SUNContext context) {
    N_Vector v = N_VNewEmpty_Warploom(length, device, context);
    if (v) N_VSetHostArrayPointer_Warploom(host_data, v);
    if (v && device_data) N_VSetDeviceArrayPointer_Warploom(device_data, v);
    return v;
}

#endif
