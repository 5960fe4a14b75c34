//! Integer instructions against Rust's own arithmetic.

use proptest::prelude::*;

use crate::rig::{INTEGERS, rows};

/// Up to two and a bit warps, with the edges of every width well represented.
fn triples() -> impl Strategy<Value = Vec<[u64; 3]>> {
    let near_a_power =
        (0..64u32, -2..=2i64).prop_map(|(bit, step)| (1u64 << bit).wrapping_add_signed(step));
    let number = prop_oneof![
        any::<u64>(),
        (-3..=3i64).prop_map(i64::cast_unsigned),
        near_a_power
    ];
    prop::collection::vec(prop::array::uniform3(number), 1..70)
}

macro_rules! arithmetic {
    ($($name:ident: $T:ty),+) => {proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]
        $(
            #[test]
            fn $name(inputs in triples()) {
                let found = rows::<_, u64, 12>((INTEGERS, stringify!($name)), &inputs);
                for (row, input) in found.iter().zip(inputs) {
                    let [a, b, c] = input.map(|bits| bits as $T);
                    let divisor = if b == 0 || b == !0 { 3 } else { b };
                    let shift = c as u32 % <$T>::BITS;
                    let expected = [
                        a.wrapping_add(b),
                        a.wrapping_sub(b),
                        a.wrapping_mul(b).wrapping_add(c),
                        a / divisor,
                        c % divisor,
                        a / 7,
                        a.min(b),
                        a.max(c),
                        (a & b) | (!a ^ c),
                        a << shift,
                        a >> shift,
                        <$T>::from(a <= b) + 2 * <$T>::from(a >= c) + 4 * <$T>::from(b != c),
                    ];
                    prop_assert_eq!(row, &expected.map(|result| result as u64));
                }
            }
        )+
    }};
}

arithmetic!(
    arithmetic_i8: i8, arithmetic_u16: u16, arithmetic_i16: i16, arithmetic_u32: u32,
    arithmetic_i32: i32, arithmetic_u64: u64, arithmetic_i64: i64
);

fn expected_intrinsics([a, b, c]: [u64; 3]) -> [u64; 22] {
    let (x, y, z) = (a as u32, b as u32, c as u32);
    let joined = u64::from(y) << 32 | u64::from(x);
    let signed_product = i64::from(x as i32) * i64::from(y as i32);
    let low_24 = |bits: u32| (bits << 8) as i32 >> 8;
    let first_set = |bits: u64| {
        if bits == 0 {
            0
        } else {
            u64::from(bits.trailing_zeros()) + 1
        }
    };
    let picked_bytes = [0, 4, 8, 12].map(|shift| joined.to_le_bytes()[z as usize >> shift & 7]);
    let nth_set = (0..32).filter(|bit| x >> bit & 1 != 0).nth(z as usize % 8);
    [
        x.count_ones().into(),
        a.count_ones().into(),
        x.leading_zeros().into(),
        a.leading_zeros().into(),
        first_set(x.into()),
        first_set(a),
        x.reverse_bits().into(),
        a.reverse_bits(),
        (u64::from(x) * u64::from(y)) >> 32,
        signed_product as u64 >> 32,
        ((u128::from(a) * u128::from(b)) >> 64) as u64,
        ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64,
        (low_24(x).wrapping_mul(low_24(y)) as u32).into(),
        x.abs_diff(y).wrapping_add(z).into(),
        (x as i32 | 1).unsigned_abs().into(),
        signed_product as u64,
        joined << (z % 32) >> 32,
        ((joined >> z.min(32)) as u32).into(),
        u32::from_le_bytes(picked_bytes).into(),
        nth_set.unwrap_or(u32::MAX).into(),
        a >> 13 & 0x3ff,
        ((a << 20) as i64 >> 50) as u64,
    ]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn intrinsics(inputs in triples()) {
        let found = rows::<_, u64, 22>((INTEGERS, "intrinsics"), &inputs);
        for (row, input) in found.into_iter().zip(inputs) {
            prop_assert_eq!(row, expected_intrinsics(input));
        }
    }

    #[test]
    fn numbers_of_128_bits(inputs in triples()) {
        let found = rows::<_, u128, 4>((INTEGERS, "wide"), &inputs);
        for (row, input) in found.into_iter().zip(inputs) {
            let [a, b, c] = input.map(u128::from);
            let (x, y) = (a << 64 | b, b << 64 | c);
            let expected = [x.wrapping_add(y), x.wrapping_sub(y), x.wrapping_mul(y), x / (c | 1)];
            prop_assert_eq!(row, expected);
        }
    }
}
