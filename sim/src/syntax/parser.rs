//! A recursive-descent parser for the PTX that nvcc writes.

use copycost_ptx::{Token, is_in_word, tokens};

use super::{Function, Instruction, Module, Operand, Statement, Storage, Type, Variable};
use crate::error::{Error, Result, error};

/// Keeps sums of sizes far from overflow.
const MAX_VARIABLE_BYTES: u64 = 1 << 30;

pub fn parse(ptx: &str) -> Result<Module<'_>> {
    let tokens = tokens(ptx);
    Parser { tokens, next: 0 }.module()
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
}

impl<'a> Parser<'a> {
    fn module(&mut self) -> Result<Module<'a>> {
        let mut module = Module::default();
        loop {
            match self.peek() {
                "" => return Ok(module),
                ".version" | ".target" | ".file" => self.skip_line(),
                ".pragma" => self.skip_through(";"),
                ".address_size" => {
                    self.advance();
                    self.expect("64")?;
                }
                ".visible" | ".weak" | ".extern" | ".common" => self.advance(),
                ".section" => self.skip_through("}"),
                ".entry" | ".func" => module.functions.extend(self.function()?),
                _ => module.variables.extend(self.declaration()?),
            }
        }
    }

    /// Gives nothing for a prototype.
    fn function(&mut self) -> Result<Option<Function<'a>>> {
        let is_entry = self.take() == ".entry";
        let results = self.parameters()?;
        let name = self.name()?;
        let parameters = self.parameters()?;
        let mut max_threads = u64::MAX;
        loop {
            if self.accept(".maxntid") || self.accept(".reqntid") {
                let dimensions = self.separated(Self::literal)?;
                max_threads = dimensions.into_iter().fold(1, u64::saturating_mul);
            } else if self.accept(".minnctapersm") || self.accept(".maxnreg") {
                self.literal()?;
            } else if !self.accept(".noreturn") {
                break;
            }
        }
        if self.accept(";") {
            return Ok(None);
        }
        let body = self.scope()?;
        Ok(Some(Function {
            name,
            is_entry,
            results,
            parameters,
            max_threads,
            body,
        }))
    }

    fn parameters(&mut self) -> Result<Vec<Variable<'a>>> {
        if !self.accept("(") {
            return Ok(Vec::new());
        }
        self.list(")", |parser| {
            let attributes = parser.attributes()?;
            parser.variable(attributes)
        })
    }

    fn scope(&mut self) -> Result<Vec<Statement<'a>>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.accept("}") {
            match self.peek() {
                ".loc" => self.skip_line(),
                ".pragma" => self.skip_through(";"),
                "{" => statements.push(Statement::Scope(self.scope()?)),
                word if word.starts_with('.') => {
                    statements.extend(self.declaration()?.into_iter().map(Statement::Declare));
                }
                _ if self.peek_at(1) == ":" => {
                    statements.push(Statement::Label(self.name()?));
                    self.advance();
                }
                _ => statements.push(Statement::Instruction(self.instruction()?)),
            }
        }
        Ok(statements)
    }

    fn declaration(&mut self) -> Result<Vec<Variable<'a>>> {
        let attributes = self.attributes()?;
        self.list(";", |parser| parser.variable(attributes))
    }

    /// The storage, alignment and element type that precede a variable's name.
    fn attributes(&mut self) -> Result<(Storage, u64, Type)> {
        let storage = match self.peek() {
            ".reg" => Storage::Register,
            ".param" => Storage::Parameter,
            ".local" => Storage::Local,
            ".shared" => Storage::Shared,
            ".global" | ".const" => Storage::Module,
            _ => return Err(self.unexpected("a declaration")),
        };
        self.advance();
        let alignment = if self.accept(".align") {
            self.size()?
        } else {
            1
        };
        let element = self.peek().strip_prefix('.').and_then(Type::parse);
        let element = element.ok_or_else(|| self.unexpected("a supported type"))?;
        self.advance();
        Ok((storage, alignment.max(element.bytes() as u64), element))
    }

    fn variable(
        &mut self,
        (mut storage, alignment, element): (Storage, u64, Type),
    ) -> Result<Variable<'a>> {
        let name = self.name()?;
        let mut elements = 1;
        if self.accept("<") {
            storage = Storage::Registers(self.size()?);
            self.expect(">")?;
        } else if self.accept("[") {
            if storage == Storage::Shared && self.peek() == "]" {
                storage = Storage::DynamicShared;
            } else {
                elements = self.size()?;
            }
            self.expect("]")?;
        }
        let values = match self.accept("=") {
            false => Vec::new(),
            true if self.accept("{") => self.list("}", Self::literal)?,
            true => vec![self.literal()?],
        };
        let bytes_of = |value: u64| value.to_le_bytes().into_iter().take(element.bytes());
        Ok(Variable {
            name,
            storage,
            bytes: elements * element.bytes() as u64,
            alignment,
            initial_bytes: values.into_iter().flat_map(bytes_of).collect(),
        })
    }

    fn instruction(&mut self) -> Result<Instruction<'a>> {
        Ok(Instruction {
            line: self.line(),
            guard: self.accept("@").then(|| self.operand()).transpose()?,
            opcode: self.name()?,
            operands: self.list(";", Self::operand)?,
        })
    }

    fn operand(&mut self) -> Result<Operand<'a>> {
        let first = if self.accept("!") {
            Operand::Not(Box::new(Operand::Name(self.name()?)))
        } else if self.accept("[") {
            let address = self.operand()?;
            self.expect("]")?;
            Operand::Address(Box::new(address))
        } else if self.accept("{") {
            Operand::List(self.list("}", Self::operand)?)
        } else if self.accept("(") {
            Operand::List(self.list(")", Self::operand)?)
        } else if self
            .peek()
            .starts_with(|first: char| first == '-' || first.is_ascii_digit())
        {
            Operand::Literal(self.literal()?)
        } else {
            Operand::Name(self.name()?)
        };
        Ok(if self.accept("+") {
            Operand::Offset(Box::new(first), self.literal()?)
        } else if self.accept("|") {
            Operand::Pair(Box::new(first), Box::new(self.operand()?))
        } else {
            first
        })
    }

    /// An integer, or a float written as its bits.
    fn literal(&mut self) -> Result<u64> {
        let is_negative = self.accept("-");
        let text = self.peek().trim_end_matches('U');
        let (digits, radix) = match text.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16),
            Some(("0f" | "0F" | "0d" | "0D", digits)) if !is_negative => (digits, 16),
            Some(("0b" | "0B", digits)) => (digits, 2),
            _ if text.starts_with('0') => (text, 8),
            _ => (text, 10),
        };
        let value = u64::from_str_radix(digits, radix).map_err(|_| self.unexpected("a number"))?;
        self.advance();
        Ok(if is_negative {
            value.wrapping_neg()
        } else {
            value
        })
    }

    fn size(&mut self) -> Result<u64> {
        let line = self.line();
        let size = Some(self.literal()?).filter(|&size| size <= MAX_VARIABLE_BYTES);
        size.ok_or_else(|| {
            error!(
                INVALID_PTX,
                "PTX line {line}: a size above {MAX_VARIABLE_BYTES}"
            )
        })
    }

    fn name(&mut self) -> Result<&'a str> {
        if !self
            .peek()
            .starts_with(|first| is_in_word(first) && first != '.')
        {
            return Err(self.unexpected("a name"));
        }
        Ok(self.take())
    }

    /// Any number of items with commas between them, and then `end`.
    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.peek() == end {
            Vec::new()
        } else {
            self.separated(item)?
        };
        self.expect(end)?;
        Ok(items)
    }

    fn separated<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn skip_through(&mut self, end: &str) {
        while ![end, ""].contains(&self.take()) {}
    }

    fn skip_line(&mut self) {
        let line = self.line();
        while !self.peek().is_empty() && self.line() == line {
            self.advance();
        }
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{text}`")))
        }
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        self.next += usize::from(is_next);
        is_next
    }

    fn take(&mut self) -> &'a str {
        let text = self.peek();
        self.advance();
        text
    }

    fn advance(&mut self) {
        self.next += 1;
    }

    /// Empty at the end of the text.
    fn peek(&self) -> &'a str {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> &'a str {
        self.tokens
            .get(self.next + ahead)
            .map_or("", |token| token.text)
    }

    fn line(&self) -> u32 {
        let token = self.tokens.get(self.next).or(self.tokens.last());
        token.map_or(1, |token| token.line)
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.peek().lines().next() {
            Some(text) => format!("`{text}`"),
            None => "the end".to_owned(),
        };
        error!(
            INVALID_PTX,
            "PTX line {}: expected {wanted}, found {found}",
            self.line()
        )
    }
}
