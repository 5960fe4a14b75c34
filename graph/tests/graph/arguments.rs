//! Naming a graph, on the command line and through a sweep.

use clap::error::ErrorKind;
use copycost_graph::GraphArgs;

use crate::support::*;

#[test]
fn exactly_one_origin_is_needed() {
    let refusal = |arguments| parse(arguments).unwrap_err().kind();
    assert_eq!(
        refusal(&["--seed", "2"]),
        ErrorKind::MissingRequiredArgument
    );
    assert_eq!(
        refusal(&["roads.gr", "--generate", "grid:2"]),
        ErrorKind::ArgumentConflict
    );
    assert_eq!(
        refusal(&["--generate", "ring:2"]),
        ErrorKind::ValueValidation
    );
}

#[test]
fn the_name_shows_what_differs_from_the_defaults() {
    let name = |arguments| parse(arguments).unwrap().to_string();
    assert_eq!(name(&["--generate", "Complete:4096"]), "complete:4096");
    assert_eq!(
        name(&["--generate", "random:5:9", "--seed", "7", "--undirected"]),
        "random:5:9 seed 7 undirected"
    );
    assert_eq!(name(&["maps/roads.gr.gz", "--seed", "7"]), "roads.gr.gz");
    assert_eq!(
        name(&["maps/roads.gr.gz", "--undirected"]),
        "roads.gr.gz undirected"
    );
}

#[test]
fn a_bad_spec_is_refused_with_its_cause() {
    for (spec, cause) in [
        ("", "expected complete:N"),
        ("random:5", "expected complete:N"),
        ("grid:2:2", "expected complete:N"),
        ("complete:4k", "\"4k\" is not a whole number"),
        ("complete:0", "1 to 2147483648 vertices"),
        ("rmat:32", "1 to 2147483648 vertices"),
        ("rmat:4294967297", "1 to 2147483648 vertices"),
        ("grid:4294967297", "1 to 2147483648 vertices"),
    ] {
        let message = GraphArgs::generated(spec, 1).unwrap_err().to_string();
        assert!(
            message.contains(spec) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_generator_is_resized_within_its_family() {
    for (spec, family, resized) in [
        ("complete:8", "complete", "complete:1000 seed 7"),
        (
            "random:10:45",
            "random of degree 4.5",
            "random:1000:4500 seed 7",
        ),
        ("rmat:3", "rmat", "rmat:10 seed 7"),
        ("grid:2", "grid", "grid:32 seed 7"),
    ] {
        let larger = GraphArgs::generated(spec, 7)
            .unwrap()
            .resized(1000)
            .unwrap();
        assert_eq!(larger.to_string(), resized);
        assert_eq!(larger.family(), family);
        assert_eq!(
            larger.known_vertices(),
            Some(larger.load().unwrap().vertices().into())
        );
    }
}

#[test]
fn resizing_keeps_to_the_limits() {
    let grid = GraphArgs::generated("grid:2", 1).unwrap();
    assert_eq!(grid.resized(1 << 31).unwrap().to_string(), "grid:46340");
    assert!(grid.resized(0).is_err());
    assert!(grid.resized(u64::MAX).is_err());
}

#[test]
fn a_file_has_a_fixed_size_that_is_not_known_in_advance() {
    let file = GraphArgs::file("maps/roads.gr");
    assert_eq!(file.family(), "roads.gr");
    assert_eq!(file.known_vertices(), None);
    let message = file.resized(64).unwrap_err().to_string();
    assert!(message.contains("roads.gr has a fixed size"), "{message}");
}
