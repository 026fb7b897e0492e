//! Excel workbooks.
