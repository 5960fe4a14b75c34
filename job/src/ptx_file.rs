//! Reading the file of a job's kernels, which must be PTX and not machine code.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Result, bail};
use copycost_common::read_text;

/// Without the NUL that ends PTX made for the driver.
pub fn read(path: &Path) -> Result<String> {
    if let Some(kind) = binary_kind(path) {
        bail!(
            "{} is {kind}, not PTX; compile the kernels with `nvcc -ptx`",
            path.display()
        );
    }
    Ok(read_text(path)?.replace('\0', ""))
}

fn binary_kind(path: &Path) -> Option<&'static str> {
    let mut magic = [0; 4];
    // A pipe can be read only once.
    path.is_file()
        .then(|| File::open(path)?.read_exact(&mut magic))?
        .ok()?;
    match &magic {
        b"\x7fELF" => Some("a cubin or another ELF file"),
        b"\x50\xed\x55\xba" => Some("a fatbin"),
        _ => None,
    }
}
