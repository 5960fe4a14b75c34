//! A figure of ours, picked out of the cases' results to stand beside a published one.

use copycost_common::{Backend, Seconds, Variant};
use serde::Deserialize;
use serde_json::{Value, json};

const MEDIAN: &str = "/seconds/median";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Figure {
    pub what: String,
    pub published: Option<String>,
    value: Pick,
    /// What the value is divided by.
    over: Option<Pick>,
    #[serde(default)]
    percent: bool,
}

/// Of a comparison, the quickest record at its last size that matches. Of a trace, the analysis.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pick {
    case: String,
    backend: Option<Backend>,
    variant: Option<Variant>,
    /// The first device's share of the work.
    share: Option<f64>,
    /// A JSON pointer into it.
    key: Option<String>,
}

impl Figure {
    pub fn cases(&self) -> impl Iterator<Item = &str> {
        [&self.value]
            .into_iter()
            .chain(&self.over)
            .map(|pick| &*pick.case)
    }

    /// The figure's value, or why there is none.
    pub fn number<'a>(&self, result_of: impl Fn(&str) -> Option<&'a Value>) -> Result<f64, String> {
        let number = |pick: &Pick| {
            let picked = result_of(&pick.case)
                .and_then(|result| pick.within(result))
                .ok_or("not run")?;
            let key = pick.key.as_deref().unwrap_or(MEDIAN);
            picked
                .pointer(key)
                .and_then(Value::as_f64)
                .ok_or(format!("no number at {key}"))
        };
        let quotient = number(&self.value)? / self.over.as_ref().map_or(Ok(1.0), number)?;
        quotient
            .is_finite()
            .then_some(quotient)
            .ok_or("divided by zero".into())
    }

    pub fn show(&self, number: f64) -> String {
        match (&self.over, &self.value.key) {
            _ if self.percent => format!("{:.1}%", 100.0 * number),
            (Some(_), _) => format!("{number:.2}×"),
            (None, None) => Seconds(number).to_string(),
            (None, Some(_)) => (number as f32).to_string(),
        }
    }
}

impl Pick {
    fn within<'a>(&self, result: &'a Value) -> Option<&'a Value> {
        let Some(comparisons) = result["comparisons"].as_array() else {
            return Some(result);
        };
        let last_input = &comparisons.last()?["input"];
        let last = comparisons
            .iter()
            .filter(|comparison| comparison["input"] == *last_input);
        let records = last
            .filter_map(|comparison| comparison["records"].as_array())
            .flatten();
        let matches = |record: &&Value| {
            self.backend
                .is_none_or(|backend| record["backend"] == json!(backend))
                && self
                    .variant
                    .is_none_or(|variant| record["variant"] == json!(variant))
                && self
                    .share
                    .is_none_or(|share| record["split"][0].as_f64() == Some(share))
        };
        let seconds = |record: &Value| {
            record
                .pointer(MEDIAN)
                .and_then(Value::as_f64)
                .unwrap_or(f64::MAX)
        };
        records
            .filter(matches)
            .min_by(|a, b| seconds(a).total_cmp(&seconds(b)))
    }
}
