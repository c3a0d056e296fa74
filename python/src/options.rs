//! Python's keywords, which come as a JSON object, as the library's options.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub fn read<Options: DeserializeOwned>(json: &str) -> PyResult<Options> {
    let fault = |cause: String| PyValueError::new_err(cause);
    let keywords: Map<String, Value> =
        serde_json::from_str(json).map_err(|error| fault(error.to_string()))?;
    // Each is read alone first, so that an error can name it.
    for (keyword, value) in &keywords {
        let alone = Map::from_iter([(keyword.clone(), value.clone())]);
        Options::deserialize(alone).map_err(|error| fault(format!("in `{keyword}`: {error}")))?;
    }
    Options::deserialize(keywords).map_err(|error| fault(error.to_string()))
}
