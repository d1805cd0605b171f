//! The pgda command line.
