//! Programs written against release 0.1.0, which every later release must compile and run.
//! Never change them.

mod own_controller;
mod own_policy;
