// Each thread applies many operations to one triple of inputs. Mirrors ../simulator/integers.rs.
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

template <class T, int COUNT>
__device__ void report(u64* out, const T (&results)[COUNT]) {
    for (int i = 0; i < COUNT; i++) out[threadIdx.x * COUNT + i] = results[i];
}

template <class T>
__device__ void arithmetic(const u64* in, u64* out) {
    T a = in[3 * threadIdx.x], b = in[3 * threadIdx.x + 1], c = in[3 * threadIdx.x + 2];
    T divisor = b == 0 || b == T(-1) ? 3 : b;
    u32 shift = u32(c) % (8 * sizeof(T));
    T results[] = {T(u64(a) + b),
                   T(u64(a) - b),
                   T(u64(a) * b + c),
                   T(a / divisor),
                   T(c % divisor),
                   T(a / 7),
                   a < b ? a : b,
                   a > c ? a : c,
                   T((a & b) | (~a ^ c)),
                   T(u64(a) << shift),
                   T(a >> shift),
                   T((a <= b) + 2 * (a >= c) + 4 * (b != c))};
    report(out, results);
}

#define ARITHMETIC(NAME, T) \
    extern "C" __global__ void arithmetic_##NAME(const u64* in, u64* out) { arithmetic<T>(in, out); }
ARITHMETIC(i8, signed char)
ARITHMETIC(u16, unsigned short)
ARITHMETIC(i16, short)
ARITHMETIC(u32, u32)
ARITHMETIC(i32, int)
ARITHMETIC(u64, u64)
ARITHMETIC(i64, i64)

extern "C" __global__ void intrinsics(const u64* in, u64* out) {
    u64 a = in[3 * threadIdx.x], b = in[3 * threadIdx.x + 1], c = in[3 * threadIdx.x + 2];
    u32 x = a, y = b, z = c;
    u64 results[] = {u64(__popc(x)),
                     u64(__popcll(a)),
                     u64(__clz(x)),
                     u64(__clzll(a)),
                     u64(__ffs(x)),
                     u64(__ffsll(a)),
                     __brev(x),
                     __brevll(a),
                     __umulhi(x, y),
                     u32(__mulhi(x, y)),
                     __umul64hi(a, b),
                     u64(__mul64hi(a, b)),
                     u32(__mul24(x, y)),
                     __usad(x, y, z),
                     u32(abs(int(x | 1))),
                     u64(i64(int(x)) * int(y)),
                     __funnelshift_l(x, y, z),
                     __funnelshift_rc(x, y, z),
                     __byte_perm(x, y, z),
                     __fns(x, 0, z % 8 + 1),
                     a >> 13 & 0x3ff,
                     u64(i64(a << 20) >> 50)};
    report(out, results);
}

// nvcc builds these from chains of carries.
extern "C" __global__ void wide(const u64* in, u64* out) {
    using u128 = unsigned __int128;
    u128 a = in[3 * threadIdx.x], b = in[3 * threadIdx.x + 1], c = in[3 * threadIdx.x + 2];
    u128 x = a << 64 | b, y = b << 64 | c;
    u128 sum = x + y, difference = x - y, product = x * y, quotient = x / (c | 1);
    u64 results[] = {u64(sum),     u64(sum >> 64),     u64(difference), u64(difference >> 64),
                     u64(product), u64(product >> 64), u64(quotient),   u64(quotient >> 64)};
    report(out, results);
}
