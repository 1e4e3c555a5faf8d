//! Scalars and the expression evaluator that Stillframe's engine and clients share.
