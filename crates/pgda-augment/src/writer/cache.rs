//! Replies on disk, so that no run pays for one twice.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Deliver, Reply, Request, Writer, WriterError};

const HEADER: &str = "{\"format\":\"pgda replies\",\"version\":1}\n";
/// A writer cannot be interrupted, so it gets this many requests at a time, and no more once a reply could not be kept.
const ROUND: usize = 256;

/// Appends each of a writer's replies to a file as it arrives, and asks only for those that the file lacks.
pub struct CachedWriter<'a> {
    /// The writer to ask.
    pub writer: Box<dyn Writer + 'a>,
    /// Tells this writer's replies from those of any other model in the file.
    pub identity: String,
    /// The file, which is made if it is not there.
    pub path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Line {
    key: String,
    #[serde(flatten)]
    reply: Reply,
}

impl CachedWriter<'_> {
    fn open(&self) -> io::Result<(File, HashMap<String, Reply>)> {
        let (mut file, mut bytes) =
            (File::options().read(true).append(true).create(true).open(&self.path)?, Vec::new());
        file.read_to_end(&mut bytes)?;
        if let Some(rest) = HEADER.as_bytes().strip_prefix(&bytes[..]) {
            file.write_all(rest)?;
        } else if !bytes.starts_with(HEADER.as_bytes()) {
            return Err(io::Error::other("it is not a cache of replies in version 1, so it is left alone"));
        } else if !bytes.ends_with(b"\n") {
            file.write_all(b"\n")?;
        }
        // A line that a killed run left unfinished is asked for again.
        let lines = bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        Ok((file, lines.map(|line| (line.key, line.reply)).collect()))
    }
}

impl Writer for CachedWriter<'_> {
    fn write(&self, requests: &[Request], temperature: f32, deliver: Deliver<'_>) -> Result<(), WriterError> {
        let named = |cause: io::Error| format!("{}: {cause}", self.path.display());
        let (mut file, known) = self.open().map_err(named)?;
        let (mut missing, mut keys) = (Vec::new(), Vec::new());
        for (place, request) in requests.iter().enumerate() {
            let key =
                blake3::hash(&serde_json::to_vec(&(&self.identity, request, temperature))?).to_hex()[..32].to_owned();
            match known.get(&key) {
                Some(reply) => deliver(place, reply.clone()),
                None => {
                    missing.push(request.clone());
                    keys.push((place, key));
                }
            }
        }
        let mut keep = |line: &Line| file.write_all((serde_json::to_string(line)? + "\n").as_bytes());
        for (missing, keys) in missing.chunks(ROUND).zip(keys.chunks(ROUND)) {
            let mut kept = Ok(());
            self.writer.write(missing, temperature, &mut |asked, reply| {
                let Some((place, key)) = keys.get(asked) else { return };
                let line = Line { key: key.clone(), reply };
                if kept.is_ok() {
                    kept = keep(&line);
                }
                deliver(*place, line.reply);
            })?;
            kept.map_err(named)?;
        }
        Ok(())
    }
}
