// What the kernels share.
#pragma once

#include "../../../common/include/prelude.cuh"

// A position and its mass, or a velocity or an acceleration and a zero: one wide load.
template <class Real>
struct alignas(16) Quad {
    Real x, y, z, mass;

    __device__ void operator+=(const Quad& other) {
        x += other.x;
        y += other.y;
        z += other.z;
    }

    // Fused, so that the host can repeat it to the last bit.
    __device__ Quad plus(Real factor, const Quad& other) const {
        return {fma(factor, other.x, x), fma(factor, other.y, y), fma(factor, other.z, z), mass};
    }
};

// `rsqrtf` would spend three more instructions on subnormals, which the softening rules out.
__device__ float inverse_root(float squared) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(squared));
    return inverse;
}

__device__ double inverse_root(double squared) { return rsqrt(squared); }

#define FOR_EACH_REAL(ENTRY) ENTRY(f32, float) ENTRY(f64, double)
