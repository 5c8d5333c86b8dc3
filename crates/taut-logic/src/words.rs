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

pub fn has_trees(word: Option<&str>) -> Option<bool> {
    match word? {
        "Matching" => Some(false),
        "DecisionTree" => Some(true),
        _ => None,
    }
}

pub fn is_apu(word: Option<&str>) -> Option<Option<bool>> {
    match word {
        None => Some(None),
        Some("0" | "false" | "False") => Some(Some(false)),
        Some("1" | "true" | "True") => Some(Some(true)),
        Some(_) => None,
    }
}
