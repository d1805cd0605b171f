//! What linking knows of English.

/// Words that never name anything by themselves.
const FUNCTION_WORDS: &str = "a about after all an and any are as at be been before by can could did do does for from give had has have he her \
    his how i in into is it its list many me most much my name named no not now of on one or s she show so tell than that the their them there \
    these they this those through to was we were what when where which who whom whose why will with would you your \
    also around between during each every just off only other out over some then two under up mr mrs ms dr our please";

const UNITED_STATES: &[&str] = &["united states of america", "united states", "usa"];

/// Words for a people or a land that no ending leads back from, each with the land's names.
const IRREGULAR: &[(&str, &[&str])] = &[
    ("afghan", &["afghanistan"]),
    ("america", UNITED_STATES),
    ("american", UNITED_STATES),
    ("britain", &["united kingdom", "great britain"]),
    ("british", &["united kingdom", "great britain", "britain"]),
    ("cypriot", &["cyprus"]),
    ("czech", &["czech republic", "czechia"]),
    ("danish", &["denmark"]),
    ("dutch", &["netherlands"]),
    ("filipino", &["philippines"]),
    ("finnish", &["finland"]),
    ("flemish", &["flanders"]),
    ("french", &["france"]),
    ("greek", &["greece"]),
    ("irish", &["ireland"]),
    ("norwegian", &["norway"]),
    ("peruvian", &["peru"]),
    ("portuguese", &["portugal"]),
    ("scottish", &["scotland"]),
    ("spanish", &["spain"]),
    ("swiss", &["switzerland"]),
    ("thai", &["thailand"]),
    ("uk", &["united kingdom"]),
    ("united states", UNITED_STATES),
    ("us", UNITED_STATES),
    ("usa", UNITED_STATES),
    ("welsh", &["wales"]),
];

/// The ending of a derived word, and those that its source may have in its place.
const ENDINGS: &[(&str, &[&str])] = &[
    ("ian", &["", "a", "e", "y", "ia", "ium"]),
    ("ean", &["", "e", "ea"]),
    ("an", &["", "a", "e", "o", "as", "any"]),
    ("ese", &["", "a", "on"]),
    ("ish", &["", "en", "ey", "and"]),
    ("ic", &["", "y", "ia"]),
    ("er", &[""]),
    ("i", &[""]),
];

pub(crate) fn is_function_word(word: &str) -> bool {
    FUNCTION_WORDS.split_whitespace().any(|known| known == word)
}

/// The names that a normalised phrase may be derived from: "chilean" from Chile, "berries" from berry.
pub(crate) fn sources(phrase: &str) -> Vec<String> {
    const SHORTEST_STEM: usize = 3;
    let stem =
        |text: &'_ str, ending| text.strip_suffix(ending).filter(|stem| stem.len() >= SHORTEST_STEM).map(str::to_owned);
    let mut sources: Vec<String> = [stem(phrase, "s"), stem(phrase, "es"), stem(phrase, "ies").map(|stem| stem + "y")]
        .into_iter()
        .flatten()
        .collect();
    for word in [Some(phrase), phrase.strip_suffix('s')].into_iter().flatten() {
        let irregular = IRREGULAR.iter().filter(|(derived, _)| *derived == word).flat_map(|(_, names)| *names);
        sources.extend(irregular.map(|&name| name.to_owned()));
        for (ending, others) in ENDINGS {
            sources.extend(
                stem(word, ending).iter().flat_map(|stem| others.iter().map(move |other| format!("{stem}{other}"))),
            );
        }
    }
    sources
}

/// Whether `typed` is one slip from `name`. A short name is one slip from too many words, and another digit makes another number.
pub(crate) fn is_typo(typed: &str, name: &str) -> bool {
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    name.chars().count() > 3 && digits(typed) == digits(name) && strsim::osa_distance(typed, name) <= 1
}
