//! PTX's scalar types.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Also the untyped `b8` to `b64`.
    Unsigned,
    Signed,
    Float,
    Predicate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
}

impl Type {
    pub fn parse(name: &str) -> Option<Self> {
        let (kind, bits) = match name.split_at_checked(1)? {
            ("p", "red") => (Kind::Predicate, "8"),
            ("b" | "u", bits @ ("8" | "16" | "32" | "64")) => (Kind::Unsigned, bits),
            ("s", bits @ ("8" | "16" | "32" | "64")) => (Kind::Signed, bits),
            ("f", bits @ ("32" | "64")) => (Kind::Float, bits),
            _ => return None,
        };
        let bits = bits.parse().ok()?;
        Some(Self { kind, bits })
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Unsigned | Kind::Signed)
    }

    #[inline(always)]
    pub fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.bits)
    }

    /// Widens a value in the low bits to all 64, by its sign if it has one.
    #[inline(always)]
    pub fn extend(self, bits: u64) -> u64 {
        let sign = u64::from(self.kind == Kind::Signed) << (self.bits - 1);
        (self.truncate(bits) ^ sign).wrapping_sub(sign)
    }

    /// The number that an integer's bits stand for.
    #[inline(always)]
    pub fn integer(self, bits: u64) -> i128 {
        match self.kind {
            Kind::Signed => (self.extend(bits) as i64).into(),
            _ => self.truncate(bits).into(),
        }
    }

    /// The bits of the integer of this type that is nearest to `number`.
    pub fn saturate(self, number: i128) -> u64 {
        let least = if self.kind == Kind::Signed {
            -1 << (self.bits - 1)
        } else {
            0
        };
        number.clamp(least, least + (1 << self.bits) - 1) as u64
    }

    /// The number that a float's bits stand for.
    #[inline(always)]
    pub fn float(self, bits: u64) -> f64 {
        match self.bits {
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the float of this type that is nearest to `number`.
    #[inline(always)]
    pub fn float_bits(self, number: f64) -> u64 {
        match self.bits {
            32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }
}
