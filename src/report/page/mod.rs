//! A report that is put together once, and written as text for a terminal or as one HTML page.
//!
//! A [`Page`] opens with its answer, and goes on with [`Section`]s. A section is a table whose rows
//! may have bars, and it may have a [`Chart`] too. Every number that is drawn is also in a table.
//!
//! The code here turns values into percentages of a chart's size, and the files in `templates/` draw
//! those as inline SVG. So a chart fits any width while its text keeps its size, which a chart
//! crate's picture of a fixed size cannot do, and a page needs no script and loads nothing.

mod axis;
mod columns;
mod curves;
mod document;
mod scatter;
mod section;
mod table;
mod terminal;

pub use axis::Axis;
pub use columns::{ColumnChart, ColumnGroup, Stacking};
pub use curves::{Curves, FindTimes};
pub use document::{Choice, Page};
pub use scatter::{Point, Scatter};
pub use section::{Chart, Section};
pub use table::{Badge, NO_VALUE, Row};
