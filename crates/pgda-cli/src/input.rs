//! Questions from standard input.

use std::io::{self, BufRead, Read};

use crate::Result;

/// Far more than a question may have, since one that is merely too long still gets its reply.
const LONGEST_LINE: u64 = 1 << 20;

/// Each line as it arrives.
pub fn lines() -> impl Iterator<Item = Result<String>> {
    let mut input = io::stdin().lock();
    (1_u64..).map_while(move |number| {
        next_line(&mut input).map_err(|cause| format!("standard input, line {number}: {cause}").into()).transpose()
    })
}

fn next_line(input: &mut impl BufRead) -> Result<Option<String>> {
    let mut line = Vec::new();
    if input.take(LONGEST_LINE + 1).read_until(b'\n', &mut line)? as u64 > LONGEST_LINE {
        return Err("it is longer than 1 MiB".into());
    }
    Ok((!line.is_empty()).then(|| String::from_utf8(line)).transpose().map_err(|_| "it is not UTF-8 text")?)
}
