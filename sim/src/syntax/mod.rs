//! The syntax tree that the simulator compiles. Nothing here knows what an instruction means.

mod parser;
mod types;

pub use parser::parse;
pub use types::{Kind, Type};

#[derive(Default)]
pub struct Module<'a> {
    pub variables: Vec<Variable<'a>>,
    /// Only those with a body.
    pub functions: Vec<Function<'a>>,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub is_entry: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    /// From `__launch_bounds__`.
    pub max_threads: u64,
    pub body: Vec<Statement<'a>>,
}

pub enum Statement<'a> {
    Declare(Variable<'a>),
    Label(&'a str),
    Scope(Vec<Statement<'a>>),
    Instruction(Instruction<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Register,
    /// `%r<5>`, which declares `%r0` to `%r4`.
    Registers(u64),
    Parameter,
    Local,
    Shared,
    DynamicShared,
    /// Global or constant memory that belongs to the module.
    Module,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub storage: Storage,
    pub bytes: u64,
    pub alignment: u64,
    /// The first bytes of its value; the rest are zero.
    pub initial_bytes: Vec<u8>,
}

pub struct Instruction<'a> {
    pub line: u32,
    pub guard: Option<Operand<'a>>,
    /// With its modifiers, as in `ld.global.u32`.
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
}

pub enum Operand<'a> {
    /// A register, variable, label or function.
    Name(&'a str),
    /// The bits of an integer or a floating-point number.
    Literal(u64),
    /// `!a`
    Not(Box<Self>),
    /// `a+4`
    Offset(Box<Self>, u64),
    /// `[a]`
    Address(Box<Self>),
    /// `a|b`
    Pair(Box<Self>, Box<Self>),
    /// `{a, b}` or `(a, b)`
    List(Vec<Self>),
}

impl Operand<'_> {
    /// A list's elements, or any other operand alone.
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::List(elements) => elements,
            single => std::slice::from_ref(single),
        }
    }
}
