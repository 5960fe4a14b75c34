//! The updates of `atom` and `red`.

use crate::syntax::{Kind, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atomic {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    Exchange,
    CompareAndSwap,
}

impl Atomic {
    pub const NAMES: &[(&str, Self)] = &[
        ("add", Self::Add),
        ("min", Self::Min),
        ("max", Self::Max),
        ("and", Self::And),
        ("or", Self::Or),
        ("xor", Self::Xor),
        ("inc", Self::Increment),
        ("dec", Self::Decrement),
        ("exch", Self::Exchange),
        ("cas", Self::CompareAndSwap),
    ];

    /// The value that replaces `old` in memory.
    #[inline(always)]
    pub fn apply(self, ty: Type, old: u64, [operand, swap]: [u64; 2]) -> u64 {
        let operand = ty.truncate(operand);
        ty.truncate(match self {
            Self::Add if ty.kind == Kind::Float => ty.float_bits(ty.float(old) + ty.float(operand)),
            Self::Add => old.wrapping_add(operand),
            Self::Min => ty.integer(old).min(ty.integer(operand)) as u64,
            Self::Max => ty.integer(old).max(ty.integer(operand)) as u64,
            Self::And => old & operand,
            Self::Or => old | operand,
            Self::Xor => old ^ operand,
            Self::Increment if old >= operand => 0,
            Self::Increment => old + 1,
            Self::Decrement if old == 0 || old > operand => operand,
            Self::Decrement => old - 1,
            Self::Exchange => operand,
            Self::CompareAndSwap if old == operand => swap,
            Self::CompareAndSwap => old,
        })
    }
}
