//! Guarding the files that a command is asked to write.

use std::path::Path;

use pgda::Augmenter;

use crate::Result;

/// Refuses, before any long work, an output that has no folder to go in, or that would replace an input or anything
/// but an earlier output of its kind. Each line of such a one passes `is_own`.
pub fn check(path: &Path, is_own: impl Fn(&str) -> bool, inputs: &[impl AsRef<Path>]) -> Result {
    let refuse = |cause: &str| Err(format!("{}: {cause}", path.display()).into());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !folder.is_dir() || path.exists() && !path.is_file() {
        return refuse("a file cannot be written there");
    }
    let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    if inputs.iter().any(|input| place(input.as_ref()) == place(path)) {
        return refuse("it is named twice, so it is left alone");
    }
    if path.exists() && !pgda::data::read_text(path).is_ok_and(|text| text.lines().all(is_own)) {
        return refuse("it is not an earlier output of this command, so it is left alone");
    }
    Ok(())
}

/// Knows the JSON lines of an output by a field that only they have.
pub fn has_field(name: &str) -> impl Fn(&str) -> bool {
    let mark = format!(r#""{name}":"#);
    move |line| line.contains(&mark)
}

/// Whether `generate` wrote the line. Those of `eval` have beams too.
pub fn is_generated(line: &str) -> bool {
    has_field("beams")(line) && !has_field("in_beam")(line)
}

/// Whether the line is a record that `augment` wrote.
pub fn is_augmented(line: &str) -> bool {
    let is_from = |augmenter| line.contains(&format!(r#""source":"{augmenter}""#));
    Augmenter::ALL.into_iter().any(is_from) || line.contains(r#"paraphrased"]"#)
}

#[test]
fn generate_does_not_take_the_lines_of_eval_for_its_own() {
    let beams = pgda_eval::Beams { id: "1".to_owned(), beams: Vec::new() };
    assert!(is_generated(&serde_json::to_string(&beams).unwrap()));
    assert!(!is_generated(&serde_json::to_string(&pgda_eval::Trial::default()).unwrap()));
}
