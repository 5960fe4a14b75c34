//! What a format cannot hold. A changed arc is refused; a lost id or isolated vertex gets a note.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};

use crate::census::Census;
use crate::format::Format;
use crate::ids::Ids;
use crate::{Graph, Weight};

pub(super) fn check(graph: &Graph, census: &Census, format: Format) -> Result<()> {
    match format {
        Format::Gr | Format::Mtx => {}
        Format::Max => ensure!(
            matches!(graph.terminals(), (Some(_), Some(_))),
            "{format} names a source and a sink, and this graph does not; write .gr"
        ),
        Format::Snap | Format::Csv => ensure!(
            graph.arcs() > 0,
            "{format} holds only arcs, and this graph has none"
        ),
        Format::Metis => {
            if let Some(ends) = graph.unmatched_arc() {
                let [from, to] = ends.map(|end| graph.label_of(end));
                bail!(
                    "{format} is undirected, but the arc from {from} to {to} has no reverse \
                     of the same weight; --undirected adds them"
                );
            }
            let (loops, parallel) = (census.loops, census.parallel_arcs);
            ensure!(
                loops + parallel == 0,
                "{format} has no loops or parallel arcs, but this graph has {loops} and {parallel}"
            );
            check_weights(graph, format, 1..=i64::MAX.into())?;
        }
        Format::Egr => {
            let (most, vertices, arcs) = (i32::MAX, graph.vertices(), graph.arcs());
            ensure!(
                arcs.max(vertices.into()) <= most as u64,
                "{format} holds up to {most} vertices and arcs, not {vertices} and {arcs}"
            );
            check_weights(graph, format, i32::MIN.into()..=i32::MAX.into())?;
        }
    }
    Ok(())
}

fn check_weights(graph: &Graph, format: Format, allowed: RangeInclusive<i128>) -> Result<()> {
    let fits = |weight: Weight| weight.whole().is_some_and(|whole| allowed.contains(&whole));
    let is_exact = matches!(graph.heaviest(), Weight::Integer(_));
    if is_exact && fits(graph.heaviest()) && fits(graph.lightest()) {
        return Ok(());
    }
    for from in graph.sources() {
        let mut misfit = None;
        graph.for_each_arc(from, |to, weight| {
            misfit = misfit.or((!fits(weight)).then_some((to, weight)));
        });
        if let Some((to, weight)) = misfit {
            bail!(
                "{format} holds whole weights from {} to {}, but the arc from {} to {} weighs {weight}",
                allowed.start(),
                allowed.end(),
                graph.label_of(from),
                graph.label_of(to)
            );
        }
    }
    Ok(())
}

pub(super) fn losses(graph: &Graph, census: &Census, format: Format) -> Vec<String> {
    let mut losses = Vec::new();
    if let Format::Snap | Format::Csv = format {
        if census.isolated > 0 {
            losses.push(format!(
                "{format} has no isolated vertices, so it leaves out {}",
                census.isolated
            ));
        }
    } else {
        let (first, last) = (u64::from(format != Format::Egr), graph.vertices() - 1);
        if !matches!(graph.ids, Ids::From(own) if own == first) {
            losses.push(format!(
                "in {format} the {} {} to {} become {first} to {}, in the same order",
                if graph.has_names() { "names" } else { "ids" },
                graph.label_of(0),
                graph.label_of(last),
                first + u64::from(last)
            ));
        }
    }
    if format != Format::Max && graph.terminals() != (None, None) {
        losses.push(format!("{format} does not name the source and the sink"));
    }
    losses
}
