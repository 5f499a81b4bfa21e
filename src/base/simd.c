#include "base/simd.h"

#include "base/common.h"

SimdLevel simd_level;

static SimdLevel best_level(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return SIMD_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return SIMD_AVX2;
#endif
    return SIMD_PORTABLE;
}

void simd_limit(SimdLevel highest)
{
    SimdLevel best = best_level();

    simd_level = MIN_OF(highest, best);
}

__attribute__((constructor)) static void use_best_level(void)
{
    simd_limit(SIMD_AVX512);
}
