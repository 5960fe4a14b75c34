//! A module's functions, as runs of tokens.

use anyhow::{Context, Result, ensure};

use crate::{Token, bytes_of, tokens};

pub type Tokens<'t, 'a> = &'t [Token<'a>];

pub struct Outline<'a> {
    tokens: Vec<Token<'a>>,
}

pub struct Function<'t, 'a> {
    /// From `.entry` or `.func` to the opening brace.
    pub header: Tokens<'t, 'a>,
    pub statements: Vec<Statement<'t, 'a>>,
    pub closing_brace: &'a str,
}

pub enum Statement<'t, 'a> {
    Label(&'a str),
    /// With its guard, and without its semicolon.
    Instruction(Tokens<'t, 'a>),
}

/// What a kernel declares for one argument.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// Such as `u64`; a structure is an array of `b8`.
    pub element: String,
    /// Its whole size.
    pub bytes: usize,
}

/// The name and parameters of each kernel in a module.
pub fn kernels(ptx: &str) -> Result<Vec<(&str, Vec<Parameter>)>> {
    let outline = Outline::new(ptx)?;
    let functions = outline.functions()?.into_iter();
    (functions.filter(Function::is_kernel))
        .map(|kernel| Ok((kernel.header[1].text, kernel.parameters()?)))
        .collect()
}

impl<'a> Outline<'a> {
    pub fn new(ptx: &'a str) -> Result<Self> {
        let outline = Self {
            tokens: tokens(ptx),
        };
        ensure!(
            outline.setting(".version").is_some() && outline.setting(".target").is_some(),
            "it is not PTX, which has a .version and a .target; nvcc -ptx writes that"
        );
        ensure!(
            outline.setting(".address_size") == Some("64"),
            "it needs .address_size 64"
        );
        Ok(outline)
    }

    /// The word after a directive such as `.target`.
    pub fn setting(&self, directive: &str) -> Option<&'a str> {
        let pair = self
            .tokens
            .windows(2)
            .find(|pair| pair[0].text == directive);
        pair.map(|pair| pair[1].text)
    }

    /// Those that have a body.
    pub fn functions(&self) -> Result<Vec<Function<'_, 'a>>> {
        let (mut functions, mut rest) = (Vec::new(), &self.tokens[..]);
        while let Some(start) = find(rest, &[".entry", ".func"]) {
            rest = &rest[start..];
            let cut_off = format!("the function on line {} has no end", rest[0].line);
            let end = find(rest, &["{", ";"]).context(cut_off.clone())?;
            let header;
            (header, rest) = rest.split_at(end + 1);
            if header[end].text == "{" {
                functions.push(Function::read(header, &mut rest).context(cut_off)?);
            }
        }
        Ok(functions)
    }
}

impl<'t, 'a> Function<'t, 'a> {
    fn read(header: Tokens<'t, 'a>, rest: &mut Tokens<'t, 'a>) -> Option<Self> {
        let (mut statements, mut depth) = (Vec::new(), 1);
        loop {
            let first = rest.first()?;
            let length = match first.text {
                "}" if depth == 1 => {
                    return Some(Self {
                        header,
                        statements,
                        closing_brace: first.text,
                    });
                }
                brace @ ("{" | "}") => {
                    depth += if brace == "{" { 1 } else { -1 };
                    1
                }
                ".loc" | ".file" => rest.iter().position(|token| token.line != first.line)?,
                label if rest.get(1)?.text == ":" => {
                    statements.push(Statement::Label(label));
                    2
                }
                word => {
                    let end = find(rest, &[";"])?;
                    if end > 0 && !word.starts_with('.') {
                        statements.push(Statement::Instruction(&rest[..end]));
                    }
                    end + 1
                }
            };
            *rest = &rest[length..];
        }
    }

    pub fn is_kernel(&self) -> bool {
        self.header[0].text == ".entry"
    }

    fn parameters(&self) -> Result<Vec<Parameter>> {
        let list = &self.header[..find(self.header, &[")"]).unwrap_or(0)];
        let parameter = |tokens: Tokens| {
            let typed = |token: &Token<'_>| {
                let element = token.text.strip_prefix('.')?;
                Some((element.to_owned(), bytes_of(element)? as usize))
            };
            let (element, bytes) = tokens.iter().find_map(typed)?;
            let count = match find(tokens, &["["]) {
                Some(bracket) => tokens.get(bracket + 1)?.text.parse::<u16>().ok()?,
                None => 1,
            };
            Some(Parameter {
                element,
                bytes: bytes * usize::from(count),
            })
        };
        let each = list.split(|token| token.text == ".param").skip(1);
        let line = self.header[0].line;
        each.map(parameter).collect::<Option<_>>().with_context(|| {
            format!("the kernel on line {line} has a parameter that is no plain data")
        })
    }
}

pub fn find(tokens: Tokens, any_of: &[&str]) -> Option<usize> {
    tokens.iter().position(|token| any_of.contains(&token.text))
}
