//! The fields of one line, as words, counts, vertices and weights.
//!
//! A failure is a complaint in words; [`Lines`](super::lines::Lines) adds the file and the line.

use std::num::IntErrorKind;
use std::str::SplitAsciiWhitespace;

use crate::Weight;

const LONGEST_QUOTE: usize = 40;

pub(super) struct Fields<'a>(SplitAsciiWhitespace<'a>);

impl<'a> Fields<'a> {
    pub fn new(line: &'a str) -> Self {
        Self(line.split_ascii_whitespace())
    }

    pub fn is_empty(&self) -> bool {
        self.0.clone().next().is_none()
    }

    /// The next field, which `what` names if it is missing.
    pub fn word(&mut self, what: &str) -> Result<&'a str, String> {
        self.0
            .next()
            .ok_or_else(|| format!("the line ends before {what}"))
    }

    /// The meaning of the next field, which is one of `choices` in any letter case.
    pub fn choice<T: Copy>(&mut self, what: &str, choices: &[(&str, T)]) -> Result<T, String> {
        let word = self.word(what)?;
        match choices
            .iter()
            .find(|(name, _)| word.eq_ignore_ascii_case(name))
        {
            Some(&(_, meaning)) => Ok(meaning),
            None => {
                let names: Vec<_> = choices.iter().map(|(name, _)| quoted(name)).collect();
                Err(format!(
                    "expected {} as {what}, found {}",
                    names.join(" or "),
                    quoted(word)
                ))
            }
        }
    }

    pub fn count(&mut self, what: &str) -> Result<u64, String> {
        let word = self.word(what)?;
        word.parse()
            .map_err(|_| format!("expected a whole number as {what}, found {}", quoted(word)))
    }

    /// The index of a vertex whose id runs from 1 to `vertices`.
    pub fn vertex(&mut self, what: &str, vertices: u32) -> Result<u32, String> {
        let id = self.count(what)?;
        if (1..=u64::from(vertices)).contains(&id) {
            Ok(id as u32 - 1)
        } else {
            Err(format!(
                "there is no vertex {id}: ids run from 1 to {vertices}"
            ))
        }
    }

    /// An exact weight if it is written as an integer and is not negative, or else a real one.
    pub fn weight(&mut self) -> Result<Weight, String> {
        let word = self.word("the weight")?;
        let too_large = || {
            format!(
                "the weight {} is above the largest integer, {}",
                quoted(word),
                u64::MAX - 1
            )
        };
        match word.parse() {
            Ok(u64::MAX) => Err(too_large()),
            Ok(weight) => Ok(Weight::Integer(weight)),
            Err(error) if *error.kind() == IntErrorKind::PosOverflow && is_integer(word) => {
                Err(too_large())
            }
            Err(_) if word.parse() == Ok(0_i64) => Ok(Weight::Integer(0)),
            Err(_) => real(word).map(Weight::Real),
        }
    }

    /// A real weight, however it is written.
    pub fn real_weight(&mut self) -> Result<Weight, String> {
        real(self.word("the weight")?).map(Weight::Real)
    }

    /// Refuses a field that is left over, since it may be part of a number, as in `1 000`.
    pub fn end(mut self) -> Result<(), String> {
        match self.0.next() {
            None => Ok(()),
            Some(word) => Err(format!(
                "expected the end of the line, found {}",
                quoted(word)
            )),
        }
    }
}

fn is_integer(word: &str) -> bool {
    word.trim_start_matches('+')
        .bytes()
        .all(|byte| byte.is_ascii_digit())
}

fn real(word: &str) -> Result<f64, String> {
    match word.parse::<f64>() {
        // Adding zero clears the sign of -0.0, whose bits would sort above every other weight's.
        Ok(weight) if weight.is_finite() => Ok(weight + 0.0),
        _ => Err(format!(
            "expected a finite number such as 12 or 0.5 as the weight, found {}",
            quoted(word)
        )),
    }
}

/// A piece of a file, made short and printable for a message.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}
