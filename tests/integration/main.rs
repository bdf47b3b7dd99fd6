//! The product as its users meet it: the library's public API and the `sim` binary.

mod conformance;
mod real;
mod support;
