//! Files of keys.

mod text;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use copycost_common::HostBuffer;

use crate::keys::MOST_KEYS;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    /// Decimal numbers, with blanks, commas, semicolons or line ends between them
    Text,
    /// Four bytes each, least significant first
    Binary,
}

impl Format {
    pub fn choose(named: Option<Self>, path: Option<&Path>) -> Self {
        let extension = path.and_then(Path::extension).unwrap_or_default();
        let is_binary = ["bin", "u32"]
            .iter()
            .any(|binary| extension.eq_ignore_ascii_case(binary));
        named.unwrap_or(if is_binary { Self::Binary } else { Self::Text })
    }
}

pub fn read(path: &Path, format: Format) -> Result<Vec<u32>> {
    match format {
        Format::Text => text::read(File::open(path)?),
        Format::Binary => read_binary(path),
    }
}

fn read_binary(path: &Path) -> Result<Vec<u32>> {
    let count = fs::metadata(path)?.len() / 4;
    ensure!(
        count <= MOST_KEYS as u64,
        "it holds {count} keys, and the most is {MOST_KEYS}"
    );
    HostBuffer::<u32>::check_room("file of keys", 2 * u128::from(count))?;
    let bytes = fs::read(path)?;
    let (keys, rest) = bytes.as_chunks();
    ensure!(
        rest.is_empty(),
        "its {} bytes are not a whole number of 4-byte keys; if it is text, use --format text",
        bytes.len()
    );
    Ok(keys.iter().copied().map(u32::from_le_bytes).collect())
}

pub fn write(keys: &[u32], format: Format, file: &mut dyn Write) -> io::Result<()> {
    let (mut bytes, mut digits) = (Vec::new(), itoa::Buffer::new());
    for keys in keys.chunks(1 << 16) {
        for &key in keys {
            match format {
                Format::Text => bytes.extend(digits.format(key).bytes().chain([b'\n'])),
                Format::Binary => bytes.extend(key.to_le_bytes()),
            }
        }
        file.write_all(&bytes)?;
        bytes.clear();
    }
    Ok(())
}
