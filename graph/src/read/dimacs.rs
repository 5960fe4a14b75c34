//! The shortest-path and max-flow formats of the DIMACS implementation challenges.
//!
//! ```text
//! c a comment
//! p sp VERTICES ARCS
//! a FROM TO WEIGHT
//! ```

use super::fields::Fields;
use super::header::Header;
use super::lines::Lines;
use crate::arc_list::ArcList;
use crate::{Error, Graph, Weight};

#[derive(Clone, Copy)]
enum Kind {
    Arc,
    Node,
    Problem,
}

const KINDS: [(&str, Kind); 3] = [("a", Kind::Arc), ("n", Kind::Node), ("p", Kind::Problem)];

pub(super) fn begins_with(line: &str) -> bool {
    is_comment(line) || kind(&mut Fields::new(line)).is_ok()
}

/// Reads from the current line to the end of the file.
pub(super) fn read(lines: &mut Lines, undirected: bool) -> Result<Graph, Error> {
    let header = read_header(lines)?;
    let mut list = ArcList::default();
    let mut terminals = [None; 2];
    let mut weighted = None;
    while lines.advance()? {
        if is_comment(lines.text()) {
            continue;
        }
        let arc = lines.parse(|mut fields| match kind(&mut fields)? {
            Kind::Arc => parse_arc(fields, header.vertices, &mut weighted).map(Some),
            Kind::Node => {
                let vertex = fields.vertex("the terminal", header.vertices)?;
                terminals[fields.choice("its role", &[("s", 0), ("t", 1)])?] = Some(vertex);
                Ok(None)
            }
            Kind::Problem => Err("a second \"p\" line; a file holds one graph".to_owned()),
        })?;
        if let Some((from, to, weight)) = arc {
            header.check_room(lines, &list)?;
            list.push(from, to, weight);
        }
    }
    header.check_complete(lines, &list)?;
    let mut graph = Graph::from_list(header.vertices, list, undirected)?;
    graph.terminals = terminals.into();
    Ok(graph)
}

fn read_header(lines: &mut Lines) -> Result<Header, Error> {
    while is_comment(lines.text()) {
        if !lines.advance()? {
            return Err(lines.error("the file ends before its \"p sp\" or \"p max\" line"));
        }
    }
    let (vertices, arcs) = lines.parse(|mut fields| {
        fields.choice("the start of a DIMACS header", &[("p", ())])?;
        fields.choice("the problem", &[("sp", ()), ("max", ())])?;
        let sizes = (
            fields.count("the number of vertices")?,
            fields.count("the number of arcs")?,
        );
        fields.end()?;
        Ok(sizes)
    })?;
    Header::new(lines, vertices, arcs)
}

/// The first arc settles `weighted` for all, so that a line cut short is not taken to weigh 1.
fn parse_arc(
    mut fields: Fields,
    vertices: u32,
    weighted: &mut Option<bool>,
) -> Result<(u32, u32, Weight), String> {
    let from = fields.vertex("the arc's start", vertices)?;
    let to = fields.vertex("the arc's target", vertices)?;
    let has_weight = !fields.is_empty();
    let weight = match (*weighted.get_or_insert(has_weight), has_weight) {
        (true, true) => fields.weight()?,
        (false, false) => Weight::Integer(1),
        (true, false) => return Err("this arc has no weight, but those before it do".to_owned()),
        (false, true) => return Err("this arc has a weight, but those before it do not".to_owned()),
    };
    fields.end()?;
    Ok((from, to, weight))
}

fn kind(fields: &mut Fields) -> Result<Kind, String> {
    fields.choice("the start of a DIMACS line", &KINDS)
}

fn is_comment(line: &str) -> bool {
    line.starts_with(['c', 'C'])
}
