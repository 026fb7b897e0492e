//! Windows event logs.
