//! Finds and loads the vendors' shared libraries at run time.

mod search;
mod table;

pub(crate) use search::{Search, siblings, toolkit_folders};
pub(crate) use table::{Library, Status, table};
