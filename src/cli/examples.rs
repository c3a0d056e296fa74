//! What `--help` ends with.

pub const ALL: &str = "\
Examples:
  qbias run machine
  qbias run frozen-lake-4x4 --policy uniform --alpha 0.05,0.1,0.2 --steps 1e7 --out lake
  qbias predict ladder --policy softmax:3 --json
  qbias estimate log.csv --discount 0.9
  qbias compare experiments/methods.ron --out results
  qbias convert transitions.csv --discount 0.9 --start 0 > mine.ron
  qbias envs twins > mine.ron && qbias check mine.ron";

pub const RUN: &str = "\
Examples:
  qbias run machine --out results
  qbias run twins --algorithm double-q --alpha 0.05,0.1,0.2 --steps 1e7 --json
  qbias run twins --tolerance 0.01
  qbias run transitions.csv --discount 0.9 --start 0";

pub const PREDICT: &str = "\
Examples:
  qbias predict ladder --policy softmax:3
  qbias predict frozen-lake-4x4 --policy uniform --out results
  qbias predict model.npz --discount 0.95 --first-order --json";

pub const ESTIMATE: &str = "\
Examples:
  qbias estimate log.csv --discount 0.9 --out results
  qbias estimate log.csv --discount 0.99 --alpha 0.05,0.1,0.2,0.4 --json
  gunzip -c log.csv.gz | qbias estimate /dev/stdin --discount 0.9";

pub const COMPARE: &str = "\
Examples:
  qbias compare experiments/methods.ron --out results
  qbias compare big.ron --out results --shard 3/8";

pub const MERGE: &str = "\
Examples:
  qbias merge results --out results
  qbias merge from-node-1 from-node-2 --out results";

pub const CHECK: &str = "\
Examples:
  qbias check mine.ron
  qbias check p.npy --rewards r.npy --discount 0.9 --all";

pub const CONVERT: &str = "\
Examples:
  qbias convert transitions.csv --discount 0.9 --start 0 --terminal 5,7 > mine.ron
  qbias convert p.npy --rewards r.npy --axes sas --discount 0.9 --out mine.ron";

pub const REPORT: &str = "\
Examples:
  qbias run machine --out results && qbias report results";

pub const ALGORITHMS: &str = "\
Examples:
  qbias algorithms
  qbias run frozen-lake-4x4 --algorithm 'formula:0.7*max(q)+0.3*mean(q)'
  qbias run machine --algorithm 'double-q with replay:100:2 with target:50'";

pub const ENVS: &str = "\
Examples:
  qbias envs
  qbias envs twins > mine.ron";

pub const COMPLETIONS: &str = "\
Examples:
  qbias completions bash > ~/.local/share/bash-completion/completions/qbias
  qbias completions zsh > ~/.zfunc/_qbias
  qbias completions fish > ~/.config/fish/completions/qbias.fish";
