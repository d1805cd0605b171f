//! Evaluation reports for pgda answerers.
