//! Formats that qbias does not read, known by their extensions, and how to convert each.

use crate::mdp::{MdpError, MdpErrorKind};

/// The extensions, the format's name, and the way to one that is read.
const FORMATS: [(&str, &str, &str); 9] = [
    (
        "mdp pomdp",
        "Cassandra's (PO)MDP format",
        "write each `T: action : state : next prob` line, with the reward of its `R:` line, as a row of a CSV file with the header `action,state,next,prob,reward`",
    ),
    (
        "json",
        "JSON",
        "if it holds Gymnasium's table P[state][action], Python converts it to RON with `qbias.Mdp.from_gymnasium(json.load(open(FILE)), discount=0.9).to_ron()`; if it holds a list of transitions, to CSV with `pandas.read_json(FILE).to_csv(\"model.csv\")`",
    ),
    (
        "mat",
        "a MATLAB file",
        "Python converts it with `numpy.savez(\"model.npz\", **scipy.io.loadmat(FILE))`",
    ),
    (
        "pkl pickle pt pth",
        "a Python pickle",
        "load it in Python, and save its arrays with `numpy.savez(\"model.npz\", P=transitions, R=rewards)`",
    ),
    (
        "h5 hdf5 jld2",
        "an HDF5 file",
        "Python converts it with `numpy.savez(\"model.npz\", **h5py.File(FILE))`",
    ),
    (
        "parquet",
        "a Parquet file",
        "Python converts it with `pandas.read_parquet(FILE).to_csv(\"model.csv\")`",
    ),
    ("xlsx xlsm xls ods", "a workbook", "save its sheet as CSV"),
    (
        "rds rda rdata",
        "R's own format",
        "load it in R, and save the transitions with `write.csv`, in the columns state, action, next, prob and reward",
    ),
    (
        "tra prism nm pm jani",
        "a model checker's format",
        "export the transitions and their rewards, and write them as a CSV file with the header `state,action,next,prob,reward`",
    ),
];

/// The error for a file with this extension, in lower case, if that belongs to such a format.
pub(in crate::mdp) fn other_format(extension: &str) -> Option<MdpError> {
    for (extensions, format, conversion) in FORMATS {
        if extensions.split(' ').any(|known| known == extension) {
            return Some(MdpErrorKind::OtherFormat { format, conversion }.into());
        }
    }
    None
}

/// What `scipy.sparse.save_npz` writes.
pub(super) fn sparse_matrix() -> MdpError {
    MdpErrorKind::OtherFormat {
        format: "one SciPy sparse matrix without rewards",
        conversion: "load it in Python with `P = scipy.sparse.load_npz(FILE).tocsr()`. If row s × A + a is for state s and action a, `qbias.Mdp.from_arrays([P[a::A] for a in range(A)], rewards, discount=0.9)` takes it, and `.to_ron()` then gives a file",
    }
    .into()
}
