/* Warploom's C interface. This file is generated; docs/c.md is its manual. */
#ifndef WARPLOOM_H
#define WARPLOOM_H

#include <stddef.h>
#include <stdint.h>

#define WARPLOOM_VERSION "@VERSION@"

#ifdef __cplusplus
extern "C" {
#endif

/* These have the layouts of C's and C++'s complex numbers. */
typedef struct { float re, im; } warploom_float_complex;
typedef struct { double re, im; } warploom_double_complex;

/* Why this thread's last failed call failed, or "". The text lasts until the thread's next failure. */
const char *warploom_last_error(void);

@DECLARATIONS@
#ifdef __cplusplus
}
#endif

#endif
