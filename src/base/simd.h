/*
 * Run-time choice of instruction set. A file named *.simd.c is compiled once for each level, and
 * every level gives the same bits.
 */
#pragma once

typedef enum SimdLevel {
    SIMD_PORTABLE,
    SIMD_AVX2,
    SIMD_AVX512,
    SIMD_LEVELS
} SimdLevel;

/* The level in use: the best that the CPU has, unless simd_limit() lowered it. */
extern SimdLevel simd_level;

/* Uses the best level that the CPU has, up to `highest`. */
void simd_limit(SimdLevel highest);

/* Declares each build of a kernel, and a table of them indexed by level. */
#ifdef __x86_64__
#define SIMD_KERNEL(result, name, parameters)                                                      \
    result name##_portable parameters, name##_avx2 parameters, name##_avx512 parameters;           \
    static __typeof__(name##_portable) *const name##_builds[]                                      \
        __attribute__((unused)) = {name##_portable, name##_avx2, name##_avx512}
#else
#define SIMD_KERNEL(result, name, parameters)                                                      \
    result name##_portable parameters;                                                             \
    static __typeof__(name##_portable) *const name##_builds[]                                      \
        __attribute__((unused)) = {name##_portable}
#endif

/* The build to call: SIMD(kernel)(arguments). */
#define SIMD(name) (name##_builds[simd_level])
