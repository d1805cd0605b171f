//! Numbers and dates, from how people write them to how forms do.

use itertools::Itertools;
use pgda_sexpr::Literal;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const SMALL_NUMBERS: [&str; 12] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const SCALES: [(&str, f64); 4] = [("hundred", 1e2), ("thousand", 1e3), ("million", 1e6), ("billion", 1e9)];

/// A lower-case text with its numbers and dates respelled, which are also added to `found`.
pub(super) fn respell(text: &str, found: &mut Vec<String>) -> String {
    let written: Vec<&str> = text.split(' ').collect();
    let bare: Vec<&str> = written
        .iter()
        .map(|word| word.trim_start_matches(['(', '$', '€', '£']).trim_end_matches([',', ')', ';', '?', '.', '%']))
        .collect();
    let (mut respelled, mut place) = (Vec::new(), 0);
    while place < written.len() {
        match date(&bare[place..])
            .or_else(|| number(&bare[place..]))
            .filter(|(value, _)| Literal::bare(value).is_some())
        {
            Some((value, words)) => {
                // The signs around the value stay.
                let last = place + words - 1;
                let before = written[place].split_once(bare[place]).unwrap_or_default().0;
                let after = written[last].rsplit_once(bare[last]).unwrap_or_default().1;
                respelled.push(format!("{before}{value}{after}"));
                found.push(value);
                place += words;
            }
            None => {
                respelled.push(written[place].to_owned());
                place += 1;
            }
        }
    }
    respelled.join(" ")
}

/// The date that `words` begin with, and how many of them it takes.
fn date(words: &[&str]) -> Option<(String, usize)> {
    let month = |word: &str| {
        (1..).zip(MONTHS).find(|(_, name)| word.len() >= 3 && name.starts_with(word)).map(|(number, _)| number)
    };
    let day = |word: &str| word.trim_end_matches(char::is_alphabetic).parse().ok().filter(|day| (1..=31).contains(day));
    let year = |word: &str| word.parse::<u32>().ok().filter(|_| word.len() == 4);
    let whole = |year: Option<u32>, month: Option<u32>, day: Option<u32>, taken| {
        Some((format!("{:04}-{:02}-{:02}", year?, month.filter(|&month| month <= 12)?, day?), taken))
    };
    let word = |place: usize| words.get(place).copied().unwrap_or_default();
    if let Some((a, b, c)) = word(0).split(['/', '.']).collect_tuple() {
        let (day_first, month_first) = (whole(year(c), day(b), day(a), 1), whole(year(c), day(a), day(b), 1));
        // 4/7/1931 is two dates, and is left as it is.
        let is_plain = a == b || word(0).contains('.');
        return whole(year(a), day(b), day(c), 1).or(if is_plain { day_first } else { day_first.xor(month_first) });
    }
    whole(year(word(2)), month(word(0)), day(word(1)), 3)
        .or_else(|| whole(year(word(2)), month(word(1)), day(word(0)), 3))
        .or_else(|| whole(year(word(3)), month(word(2)), day(word(0)), 4).filter(|_| word(1) == "of"))
        .or_else(|| Some((format!("{:04}-{:02}", year(word(1))?, month(word(0))?), 2)))
}

/// The number that `words` begin with, and how many of them it takes.
fn number(words: &[&str]) -> Option<(String, usize)> {
    let whole_part = words[0].split('.').next()?;
    let is_grouped = whole_part.split(',').skip(1).all(|group| group.len() == 3);
    let digits = if is_grouped { words[0].replace(',', "") } else { words[0].to_owned() };
    let in_words = (1..).zip(SMALL_NUMBERS).find(|(_, name)| *name == words[0]).map(|(number, _)| f64::from(number));
    let amount = Literal::bare(&digits)
        .and_then(|_| digits.parse::<f64>().ok())
        .or(in_words)
        .or((words[0] == "a").then_some(1.0));
    let scale = SCALES.iter().find(|(name, _)| words.get(1) == Some(name));
    // Rounding undoes the binary error in 1.1 million.
    let scaled = |amount: f64, scale: f64| ((amount * scale * 1e3).round() / 1e3).to_string();
    match (amount, scale, digits.strip_suffix('k').and_then(|digits| digits.parse().ok())) {
        (Some(amount), Some(&(_, scale)), _) => Some((scaled(amount, scale), 2)),
        (.., Some(amount)) => Some((scaled(amount, 1e3), 1)),
        _ => Some((digits, 1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_spelled_as_in_forms() {
        let cases = [
            ("over 7,000 or ($1,250.50),", "over 7000 or ($1250.50),"),
            ("1.1 million, a thousand, two billion or 40k", "1100000, 1000, 2000000000 or 40000"),
            ("july 4th, 1931 or 4 jul 1931 or the 4th of july 1931", "1931-07-04 or 1931-07-04 or the 1931-07-04"),
            (
                "24/7/1931, 7/24/1931, 4.7.1931, 1931/7/4, may 1931",
                "1931-07-24, 1931-07-24, 1931-07-04, 1931-07-04, 1931-05",
            ),
        ];
        for (written, expected) in cases {
            assert_eq!(respell(written, &mut Vec::new()), expected);
        }
    }

    #[test]
    fn what_is_no_value_or_is_ambiguous_stays() {
        let (text, mut found) = (" which one may 4/7/1931 be, 1,5 or b52 or nan  in 1931 ", Vec::new());
        assert_eq!(respell(text, &mut found), text);
        assert_eq!(found, ["1931"]);
    }
}
