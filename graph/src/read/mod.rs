//! Graph files. The extension tells whether a file is gzipped, and the first line tells its format.

mod dimacs;
mod fields;
mod header;
mod lines;
mod matrix_market;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use self::fields::quoted;
use self::lines::Lines;
use crate::{Error, Graph};

pub(crate) fn read(path: &Path, undirected: bool) -> Result<Graph, Error> {
    let mut lines = Lines::new(path, open(path)?);
    if !lines.advance()? {
        Err(lines.error("the file is empty"))
    } else if matrix_market::begins_with(lines.text()) {
        matrix_market::read(&mut lines, undirected)
    } else if dimacs::begins_with(lines.text()) {
        dimacs::read(&mut lines, undirected)
    } else {
        Err(lines.error(format!(
            "expected a DIMACS (\"p sp\", \"p max\") or Matrix Market (\"%%MatrixMarket\") header, found {}",
            quoted(lines.text())
        )))
    }
}

fn open(path: &Path) -> Result<Box<dyn Read>, Error> {
    let file = File::open(path).map_err(|cause| Error::Unreadable {
        path: path.to_owned(),
        cause,
    })?;
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
    {
        // Parallel compressors write several members, and a plain decoder stops after the first.
        Ok(Box::new(MultiGzDecoder::new(file)))
    } else {
        Ok(Box::new(file))
    }
}
