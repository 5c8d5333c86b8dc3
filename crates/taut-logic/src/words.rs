//! The words that say how a file's table is to be used. Each function gives `None` for one that it does not know.

use taut_catalog::{Distance, Metric};

use crate::Unsupported;

pub const DISTANCES: &str = "Euclidean, Equality, GridBased, Manhattan, Ratio, JSD or Random";

pub fn distance(word: Option<&str>) -> Option<Distance> {
    Some(match word.unwrap_or("Euclidean") {
        "Euclidean" => Distance::Euclidean,
        "Equality" => Distance::Equality,
        "GridBased" => Distance::GridBased,
        "Manhattan" => Distance::Manhattan,
        "Ratio" => Distance::Ratio,
        "JSD" => Distance::JensenShannon,
        "Random" => Distance::Random,
        _ => return None,
    })
}

pub const METRICS: &str = "DeviceEfficiency, CUEfficiency, ExperimentalGrid or ExperimentalDTree";

pub fn metric(word: Option<&str>) -> Option<Result<Metric, Unsupported>> {
    Some(match word.unwrap_or("DeviceEfficiency") {
        "DeviceEfficiency" => Ok(Metric::DeviceEfficiency),
        "CUEfficiency" => Ok(Metric::CUEfficiency),
        "ExperimentalGrid" => Ok(Metric::ExperimentalGrid),
        "ExperimentalDTree" => Ok(Metric::ExperimentalDTree),
        "Experimental" => Err(Unsupported("the retired metric `Experimental`")),
        _ => return None,
    })
}

/// How a file leads to its solutions. Tensile has the first two kinds, and TensileLite the rest.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Table,
    Trees,
    LiteTable(Distance),
    Free,
    Unsupported(Unsupported),
}

pub const CHOICES: &str = "Matching or DecisionTree";
pub const LITE_CHOICES: &str = "Equality, GridBased, Euclidean, FreeSize, Prediction or Range";

pub fn choice(word: Option<&str>) -> Option<Choice> {
    Some(match word? {
        "Matching" => Choice::Table,
        "DecisionTree" => Choice::Trees,
        "Equality" | "GridBased" | "Euclidean" => Choice::LiteTable(distance(word)?),
        "FreeSize" | "Prediction" => Choice::Free,
        "Range" => Choice::Unsupported(Unsupported("a table of ranges")),
        _ => return None,
    })
}

pub fn is_apu(word: Option<&str>) -> Option<Option<bool>> {
    match word {
        None => Some(None),
        Some("0" | "false" | "False") => Some(Some(false)),
        Some("1" | "true" | "True") => Some(Some(true)),
        Some(_) => None,
    }
}
