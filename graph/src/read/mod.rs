//! Graph files.
//!
//! A DIMACS or Matrix Market header names its own format. The others have no such mark, so they go
//! by the extension. Where that says nothing, rows of numbers are whichever format they can be.

mod body;
mod columns;
mod digits;
mod dimacs;
mod edge_list;
mod egr;
mod fields;
mod header;
mod matrix_market;
mod metis;
mod numbering;
mod preamble;
mod text;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use indicatif::ProgressBar;

use self::preamble::{Opening, Preamble};
use self::text::Text;
use copycost_common::note;

use crate::format::{Format, is_gzipped};
use crate::{Error, Graph, progress};

type Bytes = Box<dyn Read + Send>;

pub(crate) fn read(path: &Path, given: Option<Format>, undirected: bool) -> Result<Graph, Error> {
    let (bytes, bar) = open(path)?;
    let named = given.or(Format::named_by(path));
    if named == Some(Format::Egr) {
        return egr::read(path, bytes, undirected);
    }
    let text = &mut Text::new(path, bytes);
    let (preamble, opening) = Preamble::skip(text, given.map(Opening::of))?;
    let first_line = text.lines;
    let has_header = opening != Opening::Numbers;

    // Bare numbers under a name that promises a header have lost it, and that reader says so.
    let graph = match (opening, named) {
        (Opening::Dimacs, _) | (Opening::Numbers, Some(Format::Gr | Format::Max)) => {
            dimacs::read(text, undirected)
        }
        (Opening::Banner, _) | (_, Some(Format::Mtx)) => matrix_market::read(text, undirected),
        (_, Some(Format::Metis)) => metis::read(text).map_err(|error| match given {
            None => error.with_hint("read as METIS; for an edge list, add --format snap"),
            Some(_) => error,
        }),
        (_, Some(_)) => edge_list::read(text, &preamble, false, undirected),
        (_, None) => {
            let edges = edge_list::read(text, &preamble, true, undirected);
            edges_or_metis(path, first_line, edges)
        }
    }?;
    let titles = preamble.notice().filter(|_| !has_header);
    for notice in titles.iter().chain(&text.notices) {
        bar.suspend(|| note!("{}: {notice}", path.display()));
    }
    Ok(graph)
}

fn open(path: &Path) -> Result<(Bytes, ProgressBar), Error> {
    let unreadable = |cause| Error::unreadable(path, cause);
    let file = File::open(path).map_err(unreadable)?;
    let bar = progress::bar("reading", path, file.metadata().map_err(unreadable)?.len());
    let file = bar.wrap_read(file);
    if is_gzipped(path) {
        // Parallel compressors write several members, and a plain decoder stops after the first.
        Ok((Box::new(MultiGzDecoder::new(file)), bar))
    } else {
        Ok((Box::new(file), bar))
    }
}

/// METIS's counts and symmetry rule out nearly any other file, mostly within its first lines.
fn edges_or_metis(path: &Path, line: u64, edges: Result<Graph, Error>) -> Result<Graph, Error> {
    let as_metis = || {
        // A pipe cannot be read twice.
        let (bytes, bar) = path.is_file().then(|| open(path))?.ok()?;
        bar.finish_and_clear();
        let text = &mut Text::new(path, bytes);
        Preamble::skip(text, Some(Opening::Numbers)).ok()?;
        metis::read(text).ok()
    };
    match (edges, as_metis()) {
        (Ok(_), Some(metis)) if metis.arcs() > 0 => Err(Error::malformed(
            path,
            line,
            "this can be an edge list or a METIS file; add --format snap or --format metis",
        )),
        (Ok(graph), _) | (Err(Error::Malformed { .. }), Some(graph)) => Ok(graph),
        (Err(error), _) => Err(error),
    }
}
