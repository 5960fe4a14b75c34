//! Files of keys.

mod table;
mod text;

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use copycost_common::{HostBuffer, columns::Choice, input, note, npy};

use crate::keys::MOST_KEYS;

const KEYS_PER_BLOCK: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    /// Decimal numbers, with blanks, commas, semicolons or line ends between them
    Text,
    /// Four bytes each, least significant first
    Binary,
    /// A numpy array
    Npy,
}

impl Format {
    pub fn choose(named: Option<Self>, path: Option<&Path>) -> Self {
        named.unwrap_or(match path.and_then(input::extension).as_deref() {
            Some("bin" | "u32") => Self::Binary,
            Some("npy") => Self::Npy,
            _ => Self::Text,
        })
    }
}

/// A file with numpy's header is read as that says, whatever the `format`.
pub fn read(path: &Path, format: Format, column: Option<&Choice>) -> Result<Vec<u32>> {
    let mut file = BufReader::new(input::open(path)?);
    let array = npy::Array::at_start_of(&mut file)?;
    ensure!(
        column.is_none() || array.is_none() && format == Format::Text,
        "only text has columns for --column to choose from"
    );
    match (array, format) {
        (Some(array), _) => read_npy(&array, file),
        (_, Format::Npy) => {
            bail!("it has no .npy header; for bare 4-byte keys, use --format binary")
        }
        (_, Format::Binary) => read_binary(path, file),
        (_, Format::Text) => {
            let (keys, notice) = text::read(file, column)?;
            notice.inspect(|notice| note!("{}: {notice}", path.display()));
            Ok(keys)
        }
    }
}

fn check_room(count: u64) -> Result<()> {
    ensure!(
        count <= MOST_KEYS as u64,
        "it holds {count} keys, and the most is {MOST_KEYS}"
    );
    Ok(HostBuffer::<u32>::check_room(
        "file of keys",
        2 * u128::from(count),
    )?)
}

fn read_binary(path: &Path, file: impl Read) -> Result<Vec<u32>> {
    // A pipe or a compressed file shows its length only as it is read.
    let stored = path.metadata().map_or(0, |file| file.len());
    check_room(stored / 4)?;
    let mut bytes = Vec::with_capacity(stored as usize);
    file.take(4 * (MOST_KEYS as u64 + 1))
        .read_to_end(&mut bytes)?;
    let (keys, rest) = bytes.as_chunks();
    ensure!(
        rest.is_empty(),
        "its {} bytes are not a whole number of 4-byte keys; if it is text, use --format text",
        bytes.len()
    );
    Ok(keys.iter().copied().map(u32::from_le_bytes).collect())
}

fn read_npy(array: &npy::Array, mut file: impl BufRead) -> Result<Vec<u32>> {
    let (element, size, count) = (&array.element, array.element_bytes, array.count());
    ensure!(
        !element.starts_with('f'),
        "it holds {element}, and keys are integers; save it with astype(\"uint32\")"
    );
    ensure!(
        array.is_vector(),
        "its shape is {:?}; save one column of it, or all of it flattened",
        array.shape
    );
    check_room(count)?;
    let (mut keys, mut bytes) = (Vec::new(), Vec::new());
    while keys.len() < count as usize {
        bytes.resize(size * KEYS_PER_BLOCK.min(count as usize - keys.len()), 0);
        array.read(&mut file, &mut bytes)?;
        for item in bytes.chunks(size) {
            let is_negative = element.starts_with('i') && item[size - 1] >= 0x80;
            let value = (item.iter().rev()).fold(0, |high, &byte| high << 8 | u64::from(byte));
            let key = u32::try_from(value).ok().filter(|_| !is_negative);
            let index = keys.len();
            keys.push(
                key.with_context(|| format!("element {index} is not from 0 to {}", u32::MAX))?,
            );
        }
    }
    ensure!(
        file.fill_buf()?.is_empty(),
        "more follows its {count} elements"
    );
    Ok(keys)
}

/// What comes before `count` keys.
pub fn header(format: Format, count: usize) -> Vec<u8> {
    match format {
        Format::Npy => npy::header("<u4", count),
        Format::Text | Format::Binary => Vec::new(),
    }
}

pub fn write(keys: &[u32], format: Format, file: &mut dyn Write) -> io::Result<()> {
    let (mut bytes, mut digits) = (Vec::new(), itoa::Buffer::new());
    for keys in keys.chunks(KEYS_PER_BLOCK) {
        for &key in keys {
            match format {
                Format::Text => bytes.extend(digits.format(key).bytes().chain([b'\n'])),
                Format::Binary | Format::Npy => bytes.extend(key.to_le_bytes()),
            }
        }
        file.write_all(&bytes)?;
        bytes.clear();
    }
    Ok(())
}
