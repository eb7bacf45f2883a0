#![doc = include_str!("../README.md")]

mod chart;
mod grid;
mod number;
mod outcome;
mod page;
mod study;
mod text;

pub use chart::{Palette, chart_svg, chart_table};
pub use cloudlab;
pub use cloudlab_study;
pub use number::readable;
pub use outcome::outcome_html;
pub use page::Page;
pub use study::StudyReport;
pub use text::{outcome_text, table_text};
