//! Copies of an MDP that go through its text: with another discount, and for other processes.

use serde::{Deserialize, Serialize};

use super::origin::Origin;
use super::{LoadOptions, Mdp, MdpError};
use crate::message::Message;

impl Mdp {
    /// The same model with another discount, which is checked as on loading.
    pub fn with_discount(&self, discount: f64) -> Result<Self, MdpError> {
        let options = LoadOptions { discount: Some(discount), ..LoadOptions::default() };
        let mut mdp =
            Self::from_bytes(self.without_features_to_ron().as_bytes(), ".ron", &options)?;
        mdp.features = self.features.clone();
        Ok(mdp.loaded_as(self.origin.arguments.clone(), self.origin.assumptions.clone()))
    }

    /// Gives back what a model's text does not hold.
    fn loaded_as(mut self, arguments: Vec<String>, assumptions: Vec<Message>) -> Self {
        self.origin.arguments = arguments;
        self.origin.assumptions = assumptions;
        self
    }
}

/// What pickling and other machines need of an MDP.
#[derive(Serialize, Deserialize)]
struct Packed {
    ron: String,
    arguments: Vec<String>,
    assumptions: Vec<Message>,
}

impl Serialize for Mdp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Origin { arguments, assumptions, .. } = self.origin.clone();
        Packed { ron: self.to_ron(), arguments, assumptions }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Mdp {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Packed { ron, arguments, assumptions } = Packed::deserialize(deserializer)?;
        let mdp = Self::from_ron(&ron).map_err(serde::de::Error::custom)?;
        Ok(mdp.loaded_as(arguments, assumptions))
    }
}
