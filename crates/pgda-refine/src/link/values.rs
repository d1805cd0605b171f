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
const UNITS: &str = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const SCALES: [(&str, f64); 4] = [("hundred", 1e2), ("thousand", 1e3), ("million", 1e6), ("billion", 1e9)];

/// A lower-case text with its numbers and dates respelled, which are also added to `found`.
pub(super) fn respell(text: &str, found: &mut Vec<String>) -> String {
    let written: Vec<&str> = text.split(' ').collect();
    let bare: Vec<&str> = written
        .iter()
        .map(|word| word.trim_start_matches(['(', '$', '€', '£']).trim_end_matches([',', ')', ';', '?', '!', '.', '%']))
        .collect();
    let (mut respelled, mut place) = (Vec::new(), 0);
    while place < written.len() {
        // A number ends at a comma; a date may go on.
        let clause_end =
            (place..written.len()).find(|&end| !written[end].ends_with(bare[end])).unwrap_or(written.len() - 1);
        match date(&bare[place..])
            .or_else(|| number(&bare[place..=clause_end]))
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
                // "100km" and "1920s" stay as they are, and are conditions all the same.
                let digits = bare[place].split(|c: char| !c.is_ascii_digit()).max_by_key(|digits| digits.len());
                let is_value =
                    |digits: &&str| digits.len() > 1 && bare[place].starts_with(|c: char| c.is_ascii_digit());
                found.extend(digits.filter(is_value).map(str::to_owned));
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
    let is_grouped = words[0].split('.').next()?.split(',').skip(1).all(|group| group.len() == 3);
    let digits = if is_grouped { words[0].replace(',', "") } else { words[0].to_owned() };
    let parse = |digits: &str| Literal::bare(digits).and_then(|_| digits.parse::<f64>().ok());
    let (start, first) = match words {
        ["half", "a", ..] => (Some(0.5), 2),
        ["a", ..] => (Some(1.0), 1),
        _ => (parse(&digits), usize::from(parse(&digits).is_some())),
    };
    let (amount, taken) = go_on(start, &words[first..]);
    // Rounding undoes the binary error in 1.1 million.
    let spelled = |amount: f64| ((amount * 1e3).round() / 1e3).to_string();
    match digits.strip_suffix('k').and_then(parse) {
        Some(thousands) => Some((spelled(thousands * 1e3), 1)),
        // "One" and "two" are seldom values.
        None if taken > 0 && amount > 12.0 => Some((spelled(amount), first + taken)),
        None => Some((digits, 1)),
    }
}

/// Reads number words after the amount `start`, if any: the whole amount, and how many words it takes.
fn go_on(start: Option<f64>, words: &[&str]) -> (f64, usize) {
    let place = |list: &str, word: &str| list.split(' ').position(|name| name == word).map(|place| place as f64);
    let small =
        |word: &str| place(UNITS, word).map(|place| place + 1.0).or_else(|| Some(place(TENS, word)? * 10.0 + 20.0));
    let (mut total, mut group, mut taken) = (0.0, start.unwrap_or(0.0), 0);
    for (index, word) in words.iter().enumerate() {
        let scale = SCALES.iter().find(|(name, _)| name == word).filter(|_| group > 0.0).map(|&(_, scale)| scale);
        // A smaller part follows only a round one: "twenty five", but not "five twenty" or "3 five".
        let room = if group % 100.0 == 0.0 {
            100.0
        } else if group % 10.0 == 0.0 {
            10.0
        } else {
            0.0
        };
        let part = word
            .split('-')
            .map(small)
            .sum::<Option<f64>>()
            .filter(|&part| part < room && (start.is_none() || index > 0));
        match (scale, part) {
            (Some(scale), _) if scale < 1e3 => group *= scale,
            (Some(scale), _) => (total, group) = (total + group * scale, 0.0),
            (_, Some(part)) => group += part,
            _ if *word == "and" && index > 0 && words[index - 1] == "hundred" => continue,
            _ => break,
        }
        taken = index + 1;
    }
    (total + group, taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_spelled_as_in_forms() {
        let cases = [
            ("two hundred thousand, twenty five thousand, half a million", "200000, 25000, 500000"),
            ("one hundred and fifty or forty-two or a hundred and so on", "150 or 42 or 100 and so on"),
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
        assert_eq!(found, ["1931", "1931"]);
    }
}
