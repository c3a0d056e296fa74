//! An MDP, and the studies of one.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use qbias::bindings::{
    Array, Document, mdp_from_arrays, mdp_from_transitions, mdp_with_feature_array,
};
use qbias::{Dialect, Error, Mdp, Observer, RunOptions, Transition};

use crate::options::read;
use crate::work::{interruptibly, raise};

/// A NumPy array: its shape, its type, and its elements in C order.
pub type Buffer = (Vec<usize>, String, PyBackedBytes);
/// State, action, next state, probability, reward, and whether it ends the episode.
type NumberedTransition = (i64, i64, i64, f64, f64, bool);

fn array(name: &str, (shape, dtype, bytes): Buffer) -> PyResult<Array> {
    Array::from_memory(name, shape, &dtype, bytes.to_vec()).map_err(raise)
}

/// The JSON of what `work` gives, which is also saved in the folder `out` if there is one.
pub fn study<D: Document>(
    py: Python<'_>,
    out: Option<PathBuf>,
    work: impl FnOnce(&dyn Observer) -> Result<D, Error> + Send + 'static,
) -> PyResult<String> {
    interruptibly(py, saving(out, work))
}

/// That work, with the folder reserved before it begins.
pub fn saving<D: Document>(
    out: Option<PathBuf>,
    work: impl FnOnce(&dyn Observer) -> Result<D, Error> + Send + 'static,
) -> impl FnOnce(&dyn Observer) -> Result<String, Error> + Send + 'static {
    move |observer| {
        let _reserved = out.as_deref().map(D::reserve).transpose()?;
        let result = work(observer)?;
        out.iter().try_for_each(|out| result.save(out))?;
        Ok(result.to_json())
    }
}

#[pyclass(frozen, eq, module = "qbias._native")]
#[derive(PartialEq)]
pub struct Model(pub Arc<Mdp>);

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, options: &str) -> PyResult<Self> {
        let options = read(options)?;
        interruptibly(py, move |_| Ok(Self(Mdp::load_with(path, &options)?.into())))
    }

    #[staticmethod]
    fn from_ron(py: Python<'_>, text: String) -> PyResult<Self> {
        interruptibly(py, move |_| {
            let mdp = Mdp::from_bytes(text.as_bytes(), "unnamed.ron", &Default::default())?;
            Ok(Self(mdp.into()))
        })
    }

    #[staticmethod]
    fn from_arrays(
        py: Python<'_>,
        name: String,
        transitions: Buffer,
        rewards: Buffer,
        options: &str,
    ) -> PyResult<Self> {
        let options = read(options)?;
        let transitions = array("`transitions`", transitions)?;
        let rewards = array("`rewards`", rewards)?;
        interruptibly(py, move |_| {
            Ok(Self(mdp_from_arrays(&name, transitions, rewards, &options)?.into()))
        })
    }

    #[staticmethod]
    fn from_transitions(
        py: Python<'_>,
        name: String,
        transitions: Vec<NumberedTransition>,
        options: &str,
    ) -> PyResult<Self> {
        let options = read(options)?;
        interruptibly(py, move |_| {
            let mut named = Vec::with_capacity(transitions.len());
            for (state, action, next, probability, reward, ends) in transitions {
                let transition = Transition::new(
                    state.to_string(),
                    action.to_string(),
                    next.to_string(),
                    probability,
                );
                named.push((transition.reward(reward), ends));
            }
            Ok(Self(mdp_from_transitions(&name, named, &options)?.into()))
        })
    }

    fn with_discount(&self, py: Python<'_>, discount: f64) -> PyResult<Self> {
        let mdp = self.0.clone();
        interruptibly(py, move |_| Ok(Self(mdp.with_discount(discount)?.into())))
    }

    fn with_features(&self, py: Python<'_>, spelling: String) -> PyResult<Self> {
        let mdp = self.0.clone();
        interruptibly(py, move |_| Ok(Self(mdp.with_features(&spelling)?.into())))
    }

    fn with_feature_array(&self, py: Python<'_>, features: Buffer) -> PyResult<Self> {
        let mdp = self.0.clone();
        let features = array("`features`", features)?;
        interruptibly(py, move |_| Ok(Self(mdp_with_feature_array(&mdp, &features)?.into())))
    }

    /// From what `__getnewargs__` gave.
    #[new]
    fn new(py: Python<'_>, packed: &str) -> PyResult<Self> {
        let mdp: serde_json::Result<Mdp> = py.detach(|| serde_json::from_str(packed));
        mdp.map(|mdp| Self(mdp.into())).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        serde_json::to_string(&*self.0)
            .map(|packed| (packed,))
            .map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn to_ron(&self) -> String {
        self.0.to_ron()
    }

    fn assumptions(&self) -> Vec<String> {
        self.0.assumed().iter().map(|message| message.render(Dialect::Python)).collect()
    }

    fn terminal_states(&self) -> Vec<String> {
        self.0.terminal_states().to_vec()
    }

    fn check(&self, py: Python<'_>) -> PyResult<String> {
        let mdp = self.0.clone();
        interruptibly(py, move |_| Ok(qbias::check(&mdp).to_json()))
    }

    fn run(&self, py: Python<'_>, options: &str, out: Option<PathBuf>) -> PyResult<String> {
        let mdp = self.0.clone();
        let mut options: RunOptions = read(options)?;
        // Any result may be saved later, and its pictures need these.
        options.details = true;
        study(py, out, move |observer| qbias::run_observed(&mdp, &options, observer))
    }

    fn predict(&self, py: Python<'_>, options: &str, out: Option<PathBuf>) -> PyResult<String> {
        let mdp = self.0.clone();
        let options = read(options)?;
        study(py, out, move |observer| qbias::predict_observed(&mdp, &options, observer))
    }
}
