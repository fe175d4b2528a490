//! The syntax tree that Warploom's macros record and its code generator reads.
