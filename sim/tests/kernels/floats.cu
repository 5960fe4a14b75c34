// Each thread applies many operations to one triple of inputs. Mirrors ../simulator/floats.rs.

template <class T, int COUNT>
__device__ void report(T* out, const T (&results)[COUNT]) {
    for (int i = 0; i < COUNT; i++) out[threadIdx.x * COUNT + i] = results[i];
}

template <class T>
__device__ void exact(const T* in, T* out) {
    T a = in[3 * threadIdx.x], b = in[3 * threadIdx.x + 1], c = in[3 * threadIdx.x + 2];
    T results[] = {a + b,    a - b,      a * b,      a / b,          fma(a, b, c), sqrt(a), 1 / a,
                   -fabs(a), fmin(a, b), fmax(a, b), copysign(a, b), floor(a),     ceil(a), trunc(a),
                   rint(a),  T(a < b),   T(!(a >= c)), T(a != b)};
    report(out, results);
}

extern "C" __global__ void exact_f32(const float* in, float* out) { exact(in, out); }
extern "C" __global__ void exact_f64(const double* in, double* out) { exact(in, out); }

// The maths library brings calls, tables, local arrays and directed rounding.
template <class T>
__device__ void library(const T* in, T* out) {
    T a = in[3 * threadIdx.x], b = in[3 * threadIdx.x + 1], c = in[3 * threadIdx.x + 2];
    T results[] = {exp(a), log(b), pow(b, a), rsqrt(b), atan2(a, b), sin(c)};
    report(out, results);
}

extern "C" __global__ void library_f32(const float* in, float* out) { library(in, out); }
extern "C" __global__ void library_f64(const double* in, double* out) { library(in, out); }

#define DIRECTIONS(F, ...) F##_rd(__VA_ARGS__), F##_ru(__VA_ARGS__), F##_rz(__VA_ARGS__)

extern "C" __global__ void directed_f32(const float* in, float* out) {
    float a = in[3 * threadIdx.x], b = in[3 * threadIdx.x + 1], c = in[3 * threadIdx.x + 2];
    float results[] = {DIRECTIONS(__fadd, a, b), DIRECTIONS(__fmul, a, b), DIRECTIONS(__fmaf, a, b, c),
                       DIRECTIONS(__fdiv, a, b), DIRECTIONS(__fsqrt, fabsf(a))};
    report(out, results);
}

extern "C" __global__ void directed_f64(const double* in, double* out) {
    double a = in[3 * threadIdx.x], b = in[3 * threadIdx.x + 1], c = in[3 * threadIdx.x + 2];
    double results[] = {DIRECTIONS(__dadd, a, b), DIRECTIONS(__dmul, a, b), DIRECTIONS(__fma, a, b, c)};
    report(out, results);
}

extern "C" __global__ void to_integers(const double* in, long long* out) {
    double a = in[threadIdx.x];
    long long results[] = {DIRECTIONS(__double2int, a), __double2int_rn(a), __float2uint_rz(a), __double2ll_rz(a)};
    report(out, results);
}

extern "C" __global__ void from_integers(const long long* in, float* out) {
    long long a = in[threadIdx.x];
    float results[] = {DIRECTIONS(__ll2float, a), float(a), DIRECTIONS(__double2float, double(int(a)))};
    report(out, results);
}

extern "C" __global__ void modifiers(const float* in, float* out) {
    float a = in[threadIdx.x], flushed;
    asm("add.ftz.f32 %0, %1, %1;" : "=f"(flushed) : "f"(a));
    float results[] = {flushed, __saturatef(a)};
    report(out, results);
}
