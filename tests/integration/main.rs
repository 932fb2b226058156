//! Tests of the `imagelint` command, on images made of small real binaries.

mod cache;
mod commands;
mod config;
mod dockerfiles;
mod faults;
mod file_systems;
mod fleet;
mod formats;
mod hook;
mod installs;
mod judged;
mod kubernetes;
mod limits;
mod loader;
mod project;
mod ranges;
mod registry;
mod repository;
mod rules;
mod sources;
mod stacking;
mod support;
