//! `copycost fractal`, as a user runs it.

use std::{fs, io::Cursor};

use assert_cmd::Command;
use copycost_tests::{Folder, assert_mentions, copycost, json_of, program, refusal_of, text_of};
use serde_json::json;

fn fractal(flags: &str) -> Command {
    let mut command = program("copycost-fractal");
    command.args(flags.split_whitespace());
    command
}

#[test]
fn trailing_shares_divide_the_rows() {
    let on_cpu = json_of(&mut fractal("100 64 50 50"));
    assert_eq!(on_cpu["backend"], "cpu");
    for (shares, launches) in [("50 50", 2), ("0 100", 1)] {
        let record = json_of(&mut fractal(&format!("100 64 {shares} --devices sim,sim")));
        assert_eq!(record["traffic"]["launches"], launches);
        assert_eq!(record["result"], on_cpu["result"]);
    }
}

#[test]
fn the_black_pixels_measure_the_sets_area() {
    let flags = "fractal 600 2000 --centre -0.75,0 --span 3";
    let result = &json_of(copycost().args(flags.split(' ')))["result"];
    let area = result["black_pixels"].as_f64().unwrap() * (3.0f64 / 600.0).powi(2);
    assert!((1.50..1.52).contains(&area), "{area}");
    assert_eq!(result["centre"], json!([-0.75, 0.0]));
}

#[test]
fn the_output_is_a_grey_png() {
    let folder = Folder::empty();
    let flags = "3 256 --height 2 --centre 1,0.5 --span 3 --devices sim --output out.png";
    text_of(fractal(flags).current_dir(&folder));
    let file = fs::read(folder.path().join("out.png")).unwrap();
    let mut png = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut shades = [9; 6];
    let frame = png.next_frame(&mut shades).unwrap();
    assert_eq!((frame.width, frame.height), (3, 2));
    assert_eq!(frame.color_type, png::ColorType::Grayscale);
    // i, 1 + i and 2 + i, above 0, 1 and 2.
    assert_eq!(shades, [0, 254, 255, 0, 253, 254]);
}

#[test]
fn a_close_view_takes_double_precision() {
    let precision = |flags| json_of(&mut fractal(flags))["result"]["precision"].clone();
    assert_eq!(precision("64"), "f32");
    assert_eq!(precision("64 --precision f64"), "f64");
    assert_eq!(precision("64 --span 1e-9"), "f64");
}

#[test]
fn verification_says_when_it_samples() {
    let (output, _) = text_of(&mut fractal("64"));
    assert!(!output.contains("samples"), "{output}");
    let (output, _) = text_of(&mut fractal("64 1000000 --centre 2,2"));
    assert_mentions!(output, "verification samples 512 pixels");
}

#[test]
fn what_cannot_be_drawn_is_refused_at_once() {
    for (flags, reason) in [
        ("0", "width must be 1 to 65535, not 0"),
        ("65536", "width must be 1 to 65535"),
        ("8 --height 0", "height must be"),
        ("8 0", "depth must be 1 to 1000000"),
        ("8 8 60 60", "sum to 100, not 120"),
        ("8 8 -10 110", "a share for each device"),
        ("8 --span -1", "span must be above 0"),
        ("8 --span nan", "span must be above 0"),
        ("8 --span inf", "within 1e9"),
        ("8 --centre 0,nan", "within 1e9"),
        ("8 --span 1e-9 --precision f32", "use --precision f64"),
        ("8 --span 1e-20", "widen --span"),
    ] {
        assert_mentions!(refusal_of(&mut fractal(flags)), reason);
    }
    for flags in [
        "-8",
        "8 --centre 1",
        "8 --centre 1,2,3",
        "8 --precision f16",
    ] {
        fractal(flags).assert().code(2);
    }
}

#[test]
fn a_sweep_keeps_the_shape() {
    let flags = "compare fractal 100 20 --height 50 --sizes 16,64 --backend cpu --runs 2";
    let (output, _) = Folder::empty().text(flags);
    assert_mentions!(output, "16x8 depth 20", "64x32 depth 20");
}

#[test]
fn trailing_shares_and_a_split_are_not_both_taken() {
    for command in [
        "fractal 8 8 50 50 --split 60,40",
        "compare fractal 8 8 50 50 --split 60,40",
    ] {
        assert_mentions!(
            refusal_of(copycost().args(command.split(' '))),
            "50,50",
            "not both"
        );
    }
}
