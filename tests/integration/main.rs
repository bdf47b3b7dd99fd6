//! The product as its users meet it: the library's public API and the `sim` binary.

mod bad_input;
mod conformance;
mod deadlocks;
mod invariants;
mod pools;
mod published;
mod real;
mod recordings;
mod run;
mod support;
mod theory;
mod workloads;
