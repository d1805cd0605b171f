use crate::*;
pub(super) fn form(_: &SparqlConverter, _: &str) -> Result<Conversion, SparqlError> {
    Err(SparqlError::unsupported("queries yet"))
}
