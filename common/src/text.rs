//! Small files of text that users write.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;

use crate::Bytes;

const MOST_BYTES: u64 = 256 << 20;

/// A whole file, in UTF-8 or with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let (file, mut text) = (File::open(path)?, String::new());
        let limit = Bytes::from(MOST_BYTES);
        ensure!(file.metadata()?.len() <= MOST_BYTES, "it is over {limit}");
        let mut decoded = DecodeReaderBytesBuilder::new().build(file.take(MOST_BYTES));
        decoded.read_to_string(&mut text)?;
        Ok(text)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A TOML file. What is wrong with it is said in one line.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = read_text(path)?;
    toml::from_str(&text).map_err(|error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        let message = error.message().trim().replace('\n', "; ");
        anyhow!("{}, line {line}: {message}", path.display())
    })
}
