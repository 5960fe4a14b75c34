//! One instruction, and what it does to global memory.

use anyhow::{Context, Result, ensure};

use crate::{
    AccessKind, AccessShape, bytes_of,
    outline::{Tokens, find},
};

/// Instructions that reach global memory without one plain address for each thread.
const UNTRACEABLE: &[&str] = &[
    "cp.async.bulk.",
    "cp.reduce",
    "st.async",
    "red.async",
    "multimem",
    "tex.",
    "tld4",
    "suld",
    "sust",
    "sured",
    "wmma.load",
    "wmma.store",
];

/// The modifiers of a load that must see memory as it is now.
const VOLATILE: &[&str] = &["cv", "volatile", "mmio", "sys"];
/// Those of the other loads that L1 does not serve.
const PAST_L1: &[&str] = &["cg", "cluster", "gpu", "L1::no_allocate"];

pub struct Instruction<'t, 'a> {
    /// With its guard, and without its semicolon.
    pub tokens: Tokens<'t, 'a>,
    /// The predicate, and whether it is negated.
    pub guard: Option<(&'a str, bool)>,
    pub opcode: &'a str,
    pub operands: Tokens<'t, 'a>,
}

/// A load, store or atomic that may reach global memory.
pub struct GlobalAccess<'t, 'a> {
    pub shape: AccessShape,
    /// What lies between the brackets.
    pub address: Tokens<'t, 'a>,
    /// The address may as well be in shared or local memory.
    pub is_generic: bool,
    /// The `src-size` or `ignore-src` of a `cp.async`, by which a thread can read nothing, and whether it is negated.
    pub source_limit: Option<(&'a str, bool)>,
}

impl GlobalAccess<'_, '_> {
    pub fn address_text(&self) -> String {
        self.address.iter().map(|token| token.text).collect()
    }
}

impl<'t, 'a> Instruction<'t, 'a> {
    pub fn new(tokens: Tokens<'t, 'a>) -> Option<Self> {
        let (guard, rest) = match tokens {
            [at, not, name, rest @ ..] if at.text == "@" && not.text == "!" => {
                (Some((name.text, true)), rest)
            }
            [at, name, rest @ ..] if at.text == "@" => (Some((name.text, false)), rest),
            rest => (None, rest),
        };
        let (opcode, operands) = rest.split_first()?;
        Some(Self {
            tokens,
            guard,
            opcode: opcode.text,
            operands,
        })
    }

    /// The opcode without its modifiers.
    pub fn name(&self) -> &'a str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    pub fn has_any(&self, modifiers: &[&str]) -> bool {
        self.modifiers()
            .any(|modifier| modifiers.contains(&modifier))
    }

    /// Its first operand, which may be a vector, and the others.
    pub fn split_operands(&self) -> (Tokens<'t, 'a>, Tokens<'t, 'a>) {
        let end = match self.operands.first().map(|token| token.text) {
            Some("{") => find(self.operands, &["}"]),
            Some("(") => find(self.operands, &[")"]).map(|end| end + 1),
            _ => find(self.operands, &[","]),
        };
        self.operands.split_at(end.unwrap_or(self.operands.len()))
    }

    /// The function or register that a `call` names.
    pub fn callee(&self) -> Option<&'a str> {
        let (first, rest) = self.split_operands();
        let has_results = first.first()?.text == "(";
        let callee = if has_results {
            rest.get(1)
        } else {
            first.first()
        };
        callee
            .filter(|_| self.name() == "call")
            .map(|token| token.text)
    }

    /// Fails for one that cannot be traced.
    pub fn global_access(&self) -> Result<Option<GlobalAccess<'t, 'a>>> {
        let opcode = self.opcode;
        let is_elsewhere = self.modifiers().any(|modifier| {
            let spaces = ["shared", "local", "param", "const"];
            spaces.iter().any(|space| modifier.starts_with(space))
        });
        ensure!(
            !UNTRACEABLE.iter().any(|start| opcode.starts_with(start))
                || self.name() == "wmma" && is_elsewhere,
            "`{opcode}` cannot be traced"
        );
        let (kind, (bytes, source_limit), operands) = match self.name() {
            "cp" if self.has_any(&["ca", "cg"]) => {
                let source = self.split_operands().1;
                (AccessKind::Load, self.copied_bytes(), source)
            }
            _ if is_elsewhere => return Ok(None),
            "ld" | "ldu" => (AccessKind::Load, (self.bytes(), None), self.operands),
            "st" => (AccessKind::Store, (self.bytes(), None), self.operands),
            "atom" | "red" => (AccessKind::Atomic, (self.bytes(), None), self.operands),
            _ => return Ok(None),
        };
        let bytes = bytes.filter(|bytes| bytes.is_power_of_two() && *bytes <= 32);
        let bytes = bytes.with_context(|| format!("`{opcode}` has no known size"))?;
        let brackets = find(operands, &["["]).zip(find(operands, &["]"]));
        let address = brackets.and_then(|(open, close)| operands.get(open + 1..close));
        let is_volatile = self.has_any(VOLATILE);
        Ok(Some(GlobalAccess {
            shape: AccessShape::of(kind, bytes)
                .bypassing_l1(is_volatile || self.has_any(PAST_L1))
                .volatile(is_volatile),
            address: address.with_context(|| format!("`{opcode}` has no address"))?,
            is_generic: !self.has_any(&["global"]),
            source_limit,
        }))
    }

    /// Whether ptxas can reduce a warp's operands of this atomic to one. Not so for floating point, whose sums would round otherwise.
    pub fn is_reducible_atomic(&self) -> bool {
        let is_constant =
            |last: &crate::Token| last.text.starts_with(|first: char| first.is_ascii_digit());
        let is_count = self.has_any(&["add"])
            && self.has_any(&["u64"])
            && self.operands.last().is_some_and(is_constant);
        let is_word = self.has_any(&["add", "min", "max", "and", "or", "xor"])
            && self.has_any(&["u32", "s32", "b32"]);
        matches!(self.name(), "atom" | "red") && (is_word || is_count)
    }

    /// Whether ptxas may move no access across it.
    pub fn is_barrier_or_call(&self) -> bool {
        matches!(self.name(), "bar" | "barrier" | "membar" | "fence" | "call")
    }

    /// Whether the machine code calls or waits here. An exact division or root calls its slow path.
    pub fn may_call_or_wait(&self) -> bool {
        match self.name() {
            "div" | "sqrt" | "rcp" => self.has_any(&["rn", "rz", "rm", "rp", "u64", "s64"]),
            _ => self.is_barrier_or_call(),
        }
    }

    /// As before sm_70, where such an instruction took the lanes that were active.
    pub fn lacks_member_mask(&self) -> bool {
        matches!(self.name(), "shfl" | "vote") && !self.has_any(&["sync"])
    }

    fn modifiers(&self) -> impl Iterator<Item = &'a str> {
        self.opcode.split('.').skip(1)
    }

    fn bytes(&self) -> Option<u32> {
        let vector =
            (self.modifiers()).find_map(|modifier| modifier.strip_prefix('v')?.parse::<u8>().ok());
        Some(self.modifiers().find_map(bytes_of)? * u32::from(vector.unwrap_or(1)))
    }

    /// The `cp-size` of a `cp.async`, and the operand after it unless that is a cache policy.
    fn copied_bytes(&self) -> (Option<u32>, Option<(&'a str, bool)>) {
        let operands = self.operands.split(|token| token.text == ",").skip(2);
        let mut words: Vec<_> = operands
            .filter_map(|operand| Some((operand.last()?.text, operand[0].text == "!")))
            .collect();
        if self.has_any(&["L2::cache_hint"]) {
            words.pop();
        }
        let bytes = words
            .first()
            .and_then(|(size, _)| match size.strip_prefix("0x") {
                Some(digits) => u32::from_str_radix(digits, 16).ok(),
                None => size.parse().ok(),
            });
        (bytes, words.get(1).copied())
    }
}
