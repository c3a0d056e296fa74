//! Tests of the public interface, in one binary so that they link once and run in parallel.

mod advice;
mod bad_files;
mod catalogue;
mod closure;
mod command_line;
mod common;
mod comparisons;
mod defaults;
mod environments;
mod extrapolation;
mod generic_models;
mod import_arrays;
mod import_lists;
mod known_answers;
mod long_work;
mod meant_models;
mod methods;
mod prediction;
mod reports;
mod round_trips;
mod runs;
mod saved_work;
mod streaming;
mod theorems;
mod tolerance;
mod warnings;
