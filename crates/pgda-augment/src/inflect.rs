//! The forms of English words.

pub(crate) fn plural(noun: &str) -> String {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| noun.ends_with(ending));
    if let Some((head, rest)) = noun.split_once(" of ") {
        format!("{} of {rest}", plural(head))
    } else if let Some(start) = noun.strip_suffix("person") {
        format!("{start}people")
    } else if noun.ends_with("child") {
        format!("{noun}ren")
    } else if ends_in(&["ss", "us", "x", "ch", "sh"]) {
        format!("{noun}es")
    } else if ends_in(&["s", "children", "people"]) {
        noun.to_owned()
    } else if ends_in(&["y"]) && !ends_in(&["ay", "ey", "oy", "uy"]) {
        format!("{}ies", &noun[..noun.len() - 1])
    } else {
        format!("{noun}s")
    }
}

pub(crate) fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" })
}

/// The form of a verb after a plural: `supplies` gives `supply`.
pub(crate) fn base_form(verb: &str) -> String {
    let takes_es = ["sses", "xes", "ches", "shes", "oes"].iter().any(|end| verb.ends_with(end));
    match (verb.strip_suffix("ies"), verb.strip_suffix("es")) {
        (Some(start), _) => format!("{start}y"),
        (_, Some(start)) if takes_es => start.to_owned(),
        _ => verb.strip_suffix('s').unwrap_or(verb).to_owned(),
    }
}

pub(crate) fn singular(noun: &str) -> String {
    match (noun.split_once(" of "), noun.strip_suffix("children")) {
        (Some((head, rest)), _) => format!("{} of {rest}", singular(head)),
        (_, Some(start)) => format!("{start}child"),
        _ if ["ss", "us", "is", "series", "species", "ics"].iter().any(|end| noun.ends_with(end)) => noun.to_owned(),
        _ => base_form(noun),
    }
}

/// `supplies` gives `supplying`.
pub(crate) fn gerund(verb: &str) -> String {
    let base = base_form(verb);
    match (base.strip_suffix("ie"), base.ends_with("ee")) {
        (Some(start), _) => format!("{start}ying"),
        (_, true) => format!("{base}ing"),
        _ => before_ending(&base) + "ing",
    }
}

/// `long` gives `longer` or `longest`, and `costly` `more costly` or `most costly`.
pub(crate) fn graded(adjective: &str, is_superlative: bool) -> String {
    let (ending, adverb) = if is_superlative { ("est", "most") } else { ("er", "more") };
    match adjective
        .strip_suffix('y')
        .filter(|start| syllables(start) == 1 && (!start.ends_with('l') || *start == "earl"))
    {
        Some(start) => format!("{start}i{ending}"),
        None if syllables(adjective) == 1 && !adjective.contains([' ', '-']) => before_ending(adjective) + ending,
        None => format!("{adverb} {adjective}"),
    }
}

fn is_vowel(letter: char) -> bool {
    "aeiouy".contains(letter)
}

fn syllables(word: &str) -> usize {
    word.trim_end_matches('e').split(|letter| !is_vowel(letter)).filter(|run| !run.is_empty()).count()
}

/// A word as it stands before `-ing` or `-est`: `larg`, `bigg`.
fn before_ending(word: &str) -> String {
    match word.chars().rev().take(3).collect::<Vec<_>>()[..] {
        ['e', ..] => word[..word.len() - 1].to_owned(),
        [last, vowel, first]
            if "bdgmnpt".contains(last) && is_vowel(vowel) && !is_vowel(first) && syllables(word) == 1 =>
        {
            format!("{word}{last}")
        }
        _ => word.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_take_their_forms() {
        assert_eq!(["day", "company", "box", "child"].map(plural), ["days", "companies", "boxes", "children"]);
        assert_eq!(
            ["parents", "children", "status", "places of birth"].map(singular),
            ["parent", "child", "status", "place of birth"]
        );
        assert_eq!(["supplies", "teaches", "uses"].map(base_form), ["supply", "teach", "use"]);
        assert_eq!(
            ["runs", "uses", "oversees", "borders"].map(gerund),
            ["running", "using", "overseeing", "bordering"]
        );
        let best = ["big", "large", "heavy", "cheap", "costly", "expensive"].map(|word| graded(word, true));
        assert_eq!(best, ["biggest", "largest", "heaviest", "cheapest", "most costly", "most expensive"]);
    }
}
