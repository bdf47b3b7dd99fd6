//! The product as its users meet it: the library's public API and the `sim` binary.

mod bad_input;
mod compare;
mod conformance;
mod deadlocks;
mod docs;
mod files;
mod invariants;
mod large;
mod library;
mod logs;
mod logs_properties;
mod many_pools;
mod observed;
mod pools;
mod published;
mod real;
mod recordings;
mod run;
mod schema;
mod start;
mod stored;
mod support;
mod sweep;
mod theory;
mod tune;
mod workloads;
