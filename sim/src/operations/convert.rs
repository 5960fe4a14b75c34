//! The conversions of `cvt`.

use super::{Operation, Rounding, unary};
use crate::syntax::{Kind, Type};

pub fn between_integers(to: Type, from: Type, saturates: bool) -> Operation {
    if saturates {
        unary(move |bits| to.saturate(from.integer(bits)))
    } else {
        unary(move |bits| to.extend(from.extend(bits)))
    }
}

pub fn integer_to_float(to: Type, from: Type, rounding: Rounding) -> Operation {
    unary(move |bits| {
        let bits = from.extend(bits);
        let nearest = match (from.kind, to.bits) {
            (Kind::Signed, 32) => (bits as i64 as f32).into(),
            (Kind::Signed, _) => bits as i64 as f64,
            (_, 32) => (bits as f32).into(),
            _ => bits as f64,
        };
        if rounding == Rounding::Nearest {
            return to.float_bits(nearest);
        }
        let error = from.integer(bits) - nearest as i128;
        rounding.adjust(to, nearest, (error as i64) as f64)
    })
}

pub fn float_to_integer(to: Type, from: Type, rounding: Rounding) -> Operation {
    let for_nan = if from.bits == 64 || to.bits == 64 {
        to.extend(1 << (to.bits - 1))
    } else {
        0
    };
    unary(move |bits| match rounding.to_whole(from.float(bits)) {
        whole if whole.is_nan() => for_nan,
        whole => to.saturate(whole as i128),
    })
}

pub fn float_to_whole(ty: Type, rounding: Rounding) -> Operation {
    unary(move |bits| ty.float_bits(rounding.to_whole(ty.float(bits))))
}

pub fn between_floats(to: Type, from: Type, rounding: Rounding) -> Operation {
    unary(move |bits| {
        let exact = from.float(bits);
        let nearest = to.float(to.float_bits(exact));
        rounding.adjust(to, nearest, exact - nearest)
    })
}
