//! A report that is put together once, and written as text for a terminal or as one HTML page.
//!
//! A [`Page`] is a list of [`Section`]s, each with a table, a chart or both. A chart is a [`Plot`]
//! on two axes or a [`BarChart`] on one. The code here turns values into coordinates, and the files
//! in `templates/` draw those as inline SVG, so that a page needs no script and loads nothing.

mod axis;
mod bar_chart;
mod document;
mod plot;
mod section;

pub use axis::Axis;
pub use bar_chart::BarChart;
pub use document::Page;
pub use plot::{Plot, Point, Series};
pub use section::{NO_VALUE, Section};
