// The definition of a pixel, as in orbit.rs. Every rounding is spelt out, so no compiler may change one.
#pragma once

#include "../../../common/include/prelude.cuh"

__device__ inline float product(float a, float b) { return __fmul_rn(a, b); }
__device__ inline double product(double a, double b) { return __dmul_rn(a, b); }

template <class Real>
struct Point {
    Real x, y;

    // No instruction reads three registers, as fma(x + x, y, c.y) would, at some cost in speed.
    __device__ Point step(Point c) const { return {fma(x, x, fma(y, -y, c.x)), fma(product(x, y), Real(2), c.y)}; }
    __device__ Real norm() const { return fma(x, x, product(y, y)); }
    __device__ bool is_near() const { return norm() <= Real(4); }
    __device__ bool may_leap() const { return norm() <= Real(3.9); }
};

template <class Real>
struct Plane {
    Point<Real> corner;
    Real pitch;
    u32 depth;

    __device__ Point<Real> point(u32 row, u32 column) const {
        return {fma(Real(column), pitch, corner.x), fma(Real(row), -pitch, corner.y)};
    }
};

template <class Real>
__device__ u32 escape_time(Point<Real> c, u32 depth) {
    u32 time = 1;
    for (Point<Real> z = c; time < depth && z.is_near(); z = z.step(c)) ++time;
    return time;
}

__device__ inline u8 shade(u32 time, u32 depth) { return time < depth ? 255 - (time - 1) % 255 : 0; }
