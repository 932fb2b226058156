//! Tests of the `imagelint` command, on images made of small real binaries.

mod cache;
mod commands;
mod config;
mod damage;
mod dockerfiles;
mod explain;
mod faults;
mod file_systems;
mod fix;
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
mod remedies;
mod repository;
mod rules;
mod sources;
mod stacking;
mod support;
