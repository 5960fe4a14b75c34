//! `copycost report`: recordings, trials and traces as one HTML page that needs nothing else, and as SVG files.

mod charts;
mod measured;
mod predicted;
mod recorded;
mod style;
mod timeline;

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use copycost_advise::Recording;
use copycost_common::{Output, Profile, ProfileArgs, joined, note};
use copycost_model::trials::{Trial, tell_inputs_apart};
use copycost_trace::Analysis;
use html_escape::{encode_double_quoted_attribute, encode_text};

use crate::trial_files;

const USUAL_TRIALS: &str = "trials.csv";
/// A section folds away any more, so that a large study does not bury the next.
const MOST_FIGURES_SHOWN: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// Recordings, trial files, traces (.trace) and studies' folders [default: trials.csv, if there is one]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The page
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,

    /// Also save each figure as an SVG file in this folder
    #[arg(long, value_name = "FOLDER")]
    svg: Option<PathBuf>,

    /// The devices that heat maps are for
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u8).range(1..=64))]
    partitions: u8,

    #[command(flatten)]
    profile: ProfileArgs,
}

struct Figure {
    title: String,
    svg: String,
}

impl Figure {
    fn new(title: &[String], svg: Result<String>) -> Result<Self> {
        // XML cannot hold these, even escaped.
        let is_forbidden = |letter: char| {
            (letter.is_control() && letter != '\n') || matches!(letter, '\u{fffe}' | '\u{ffff}')
        };
        let svg = svg?.replace(is_forbidden, " ");
        Ok(Self {
            title: title.join(". ").replace(is_forbidden, " "),
            svg,
        })
    }
}

struct Section {
    name: &'static str,
    heading: &'static str,
    guide: &'static str,
    figures: Vec<Figure>,
    /// What follows the figures.
    html: String,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let (files, profile) = (self.files()?, self.profile.load()?);
        for input in files
            .iter()
            .map(PathBuf::as_path)
            .chain(self.profile.path())
        {
            Output::check(&self.output, Some(input))?;
        }
        let output = Output::check(&self.output, None)?;
        let (mut trials, mut traces) = (Vec::new(), Vec::new());
        let mut programs = Section {
            name: "programs",
            heading: "Your program",
            guide: "Streams show only the work that was timed on the GPU: no small copies, and a sample of short kernels.",
            figures: Vec::new(),
            html: String::new(),
        };
        for path in &files {
            if Recording::is_one(path) {
                let (figures, findings) = recorded::program(path)?;
                programs.figures.extend(figures);
                programs.html += &findings;
                continue;
            }
            match is_trace(path) {
                true => traces.push(Analysis::of_file(path, self.partitions.into(), None)?),
                false => trials.extend(trial_files::read(path)?.rows),
            }
        }
        tell_inputs_apart(&mut trials);
        let measured: Vec<_> = trials.iter().filter(|trial| !trial.simulated).collect();
        let mut sections = sections(&measured, &traces, &profile)?;
        sections.splice(
            ..0,
            Some(programs).filter(|programs| !programs.figures.is_empty()),
        );
        let left_out = match trials.len() - measured.len() {
            0 => String::new(),
            count => format!(" Left out: {count} simulated run(s), which have no times."),
        };
        let summary = format!(
            "{} measured run(s) and {} trace(s).{left_out} Predictions are for {}.",
            measured.len(),
            traces.len(),
            profile.machine
        );
        output.write(|file| Ok(file.write_all(page(&summary, &sections)?.as_bytes())?))?;
        if let Some(folder) = &self.svg {
            save_figures(&sections, folder)?;
        }
        let count: usize = sections.iter().map(|section| section.figures.len()).sum();
        note!("{count} figures are in {}", self.output.display());
        Ok(())
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::from_iter(
            Some(PathBuf::from(USUAL_TRIALS))
                .filter(|usual| self.files.is_empty() && usual.exists()),
        );
        for path in &self.files {
            if !path.is_dir() {
                files.push(path.clone());
                continue;
            }
            let entries = fs::read_dir(path)
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            let mut entries: Vec<_> =
                entries.with_context(|| format!("cannot read {}", path.display()))?;
            entries.retain(|entry| is_trace(entry) || entry.ends_with(USUAL_TRIALS));
            ensure!(
                !entries.is_empty(),
                "{} has no {USUAL_TRIALS} and no trace",
                path.display()
            );
            entries.sort();
            files.extend(entries);
        }
        Ok(files)
    }
}

fn is_trace(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("trace"))
}

fn sections(trials: &Vec<&Trial>, traces: &[Analysis], profile: &Profile) -> Result<Vec<Section>> {
    let section = |name, heading, guide, figures| Section {
        name,
        heading,
        guide,
        figures,
        html: String::new(),
    };
    let mut sections = vec![
        section(
            "winners",
            "Who won",
            "Zero-copy against copy, by their medians and without set-up.",
            measured::winners(trials)?,
        ),
        section(
            "crossover",
            "Where the winner changes",
            "Predicted, not measured, for kernels that take no time of their own. 300% is three passes over all the data.",
            predicted::crossovers(profile)?,
        ),
        section(
            "model",
            "Predicted against measured",
            "Each dot is one backend on one input, predicted from the input alone. Inputs that the profile was fitted to flatter it.",
            predicted::agreement(trials, profile)?,
        ),
        section(
            "time",
            "Time against size",
            "Means with their 95% intervals, from input in host memory to answer in host memory.",
            measured::growth(trials)?,
        ),
        section(
            "split",
            "Split sweeps",
            "Means with their 95% intervals. Devices on one card show balance, but not a link between cards.",
            measured::splits(trials)?,
        ),
        section(
            "breakdown",
            "Where the time goes",
            "Medians at the largest size. Zero-copy's transfers are inside its kernels.",
            measured::breakdowns(trials)?,
        ),
        section(
            "communication",
            "What would cross between devices",
            "Bytes that one partition of a traced program wrote and another read in a later launch, under the best mapping.",
            traces
                .iter()
                .map(predicted::heat_map)
                .collect::<Result<_>>()?,
        ),
    ];
    sections.retain(|section| !section.figures.is_empty());
    Ok(sections)
}

fn page(summary: &str, sections: &[Section]) -> Result<String> {
    let mut html = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>copycost report</title>\n<style>\n{}</style>\n<h1>Where should the data live?</h1>\n<p>{}</p>\n<nav>\n",
        include_str!("page.css"),
        encode_text(summary)
    );
    for Section { name, heading, .. } in sections {
        writeln!(html, "<a href=\"#{name}\">{heading}</a>")?;
    }
    html += "</nav>\n";
    for Section {
        name,
        heading,
        guide,
        figures,
        html: text,
    } in sections
    {
        writeln!(html, "<h2 id=\"{name}\">{heading}</h2>\n<p>{guide}</p>")?;
        let (shown, folded) = figures.split_at(figures.len().min(MOST_FIGURES_SHOWN));
        html += &gallery(shown);
        if !folded.is_empty() {
            writeln!(
                html,
                "<details>\n<summary>{} more</summary>\n{}</details>",
                folded.len(),
                gallery(folded)
            )?;
        }
        html += text;
    }
    Ok(html + "</html>\n")
}

fn gallery(figures: &[Figure]) -> String {
    let framed = figures.iter().map(|Figure { title, svg }| {
        let label = encode_double_quoted_attribute(title);
        format!("<figure role=\"img\" aria-label=\"{label}\">{svg}</figure>")
    });
    format!(
        "<div class=\"figures\">\n{}\n</div>\n",
        joined(framed, "\n")
    )
}

fn save_figures(sections: &[Section], folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for Section { name, figures, .. } in sections {
        for (number, Figure { title, svg }) in (1..).zip(figures) {
            let words = title
                .split(|letter: char| !letter.is_ascii_alphanumeric())
                .filter(|word| !word.is_empty());
            let words: String = words
                .take(4)
                .collect::<Vec<_>>()
                .join("-")
                .to_lowercase()
                .chars()
                .take(40)
                .collect();
            Output::check(&folder.join(format!("{name}-{number}-{words}.svg")), None)?
                .write(|file| Ok(file.write_all(svg.as_bytes())?))?;
        }
    }
    Ok(())
}
