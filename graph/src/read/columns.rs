//! Which columns of an edge list hold the ends and the weight: by a flag, by their names, or else in order.

use copycost_common::columns::Names;

use super::fields::{BLANKS, Fields, Problem, is_number};
use super::flags::FileFlags;
use super::separator;

#[rustfmt::skip]
const FROM: [&str; 10] =
    ["source", "src", "from", "u", "origin", "sourceid", "fromid", "fromnode", "fromnodeid", "node1"];
#[rustfmt::skip]
const TO: [&str; 11] =
    ["target", "dst", "dest", "destination", "to", "v", "targetid", "toid", "tonode", "tonodeid", "node2"];
#[rustfmt::skip]
const WEIGHT: [&str; 9] =
    ["weight", "w", "cost", "distance", "dist", "length", "capacity", "km", "miles"];
/// These are never weights, unless a flag says so.
#[rustfmt::skip]
const IDENTIFIER: [&str; 9] =
    ["id", "edgeid", "index", "row", "key", "osmid", "type", "label", "name"];
/// These are weights only where no column is named as one.
const DATE: [&str; 3] = ["timestamp", "date", "year"];

const GIVE_COLUMNS: &str = "give --columns FROM,TO,WEIGHT";

/// The separator by which a line is a header that names both ends, and lines up with the `row` below.
pub(super) fn header_separator(header: &[u8], row: &[u8], flags: &FileFlags) -> Option<u8> {
    b",;|\t ".iter().copied().find(|&mark| {
        let (header, fields) = (Fields::new(header, mark), Fields::new(row, mark));
        let names = Names::new(header);
        let has_ids = fields.filter(|field| is_number(field)).count() >= 2;
        let lines_up = match mark {
            // Prose has "from" and "to" between blanks too.
            BLANKS if !b" \t".contains(&separator::of_row(row)) => false,
            BLANKS if has_ids || row.contains(&b'{') => names.width() <= fields.count(),
            BLANKS => {
                names.width() == fields.count()
                    && (flags.need_header() || adjacent_ends(&names).is_some())
            }
            b'\t' if has_ids => names.width() == fields.count() || header.width() == fields.width(),
            // A quote that is not closed hides the separators after it.
            _ => {
                fields.width() >= 2
                    || mark != b'\t' && row.iter().filter(|&&byte| byte == b'"').count() % 2 == 1
            }
        };
        lines_up && names_both_ends(&names, flags)
    })
}

/// Whether a line, however it is separated, names both ends.
pub(super) fn is_header(line: &[u8], flags: &FileFlags) -> bool {
    let names_by = |&mark| Names::new(Fields::new(line, mark));
    (b",;|\t ".iter().map(names_by)).any(|names| names_both_ends(&names, flags))
}

fn names_both_ends(names: &Names, flags: &FileFlags) -> bool {
    match &flags.columns {
        Some(chosen) if flags.need_header() => {
            names.width() >= 2 && chosen.ends.iter().all(|end| names.chosen(end).is_ok())
        }
        _ => !names.recognised(&FROM).is_empty() && !names.recognised(&TO).is_empty(),
    }
}

/// The first two neighbouring columns that are named as the ends.
pub(super) fn adjacent_ends(names: &Names) -> Option<[usize; 2]> {
    let targets = names.recognised(&TO);
    let sources = names.recognised(&FROM).into_iter();
    let mut pairs = sources.flat_map(|from| targets.iter().map(move |&to| [from, to]));
    pairs.find(|[from, to]| from.abs_diff(*to) == 1)
}

pub(super) fn ends(names: &Names, flags: &FileFlags, separator: u8) -> Result<[usize; 2], Problem> {
    if let Some(chosen) = &flags.columns {
        let [from, to] = &chosen.ends;
        return Ok([names.chosen(from)?, names.chosen(to)?]);
    }
    let (sources, targets) = (names.recognised(&FROM), names.recognised(&TO));
    let first = usize::from(names.width() > 2 && names.has_row_numbers());
    let weights = match separator {
        BLANKS => names.recognised(&["weight"]),
        _ => names.mentioning(&WEIGHT),
    };
    let is_out_of_order = names.width() > first + 2
        && !weights.contains(&(first + 2))
        && (!weights.is_empty()
            || names.recognised(&IDENTIFIER).contains(&first)
            || sources.iter().any(|&from| from > first));
    match (adjacent_ends(names), &*sources, &*targets) {
        (Some(ends), ..) => Ok(ends),
        (_, &[from], &[to]) => Ok([from, to]),
        (_, [], _) | (_, _, []) if !is_out_of_order => Ok([first, first + 1]),
        _ => Err(format!(
            "it is not clear which of {} are the ends; {GIVE_COLUMNS}, or if this is a title, begin it with #",
            names.list(0..names.width())
        )),
    }
}

/// The column that holds the weight, if the row has anything there.
pub(super) fn weight(
    names: &Names,
    ends: [usize; 2],
    row: &[&[u8]],
) -> Result<Option<usize>, Problem> {
    let next = ends[0].max(ends[1]) + 1;
    let mut candidates = names.recognised(&["weight"]);
    if candidates.is_empty() {
        candidates = names.mentioning(&WEIGHT);
        candidates.retain(|column| !ends.contains(column));
        let is_rival = row.get(next).is_some_and(|field| is_number(field))
            && !names.mentioning(&DATE).contains(&next)
            && !candidates.contains(&next);
        if (candidates.is_empty() || is_rival) && !names.mentioning(&IDENTIFIER).contains(&next) {
            candidates.insert(0, next);
        }
    }
    match *candidates {
        [] | [_] => Ok(candidates.pop()),
        _ => Err(format!(
            "the weight may be any of {}; {GIVE_COLUMNS}, or --unweighted",
            names.list(candidates)
        )),
    }
}
