use pgda_decode::{Completion, Constraint, Free, Model, Opening, SampleSettings, sample};

use crate::{Only, Table};

/// One token, 1 three times in four, and then the end.
fn coin(sequence: &[u32]) -> Vec<f32> {
    if sequence.last() == Some(&9) { vec![0.0, 0.75, 0.25] } else { vec![1.0, 0.0, 0.0] }
}

fn complete<C: Constraint>(
    model: &mut impl Model,
    prompts: &[(&[u32], &C)],
    settings: &SampleSettings,
    seed: u64,
) -> Vec<Completion> {
    let openings: Vec<_> =
        (seed << 32..).zip(prompts).map(|(seed, &(tokens, constraint))| Opening { tokens, constraint, seed }).collect();
    let mut completions = vec![None; prompts.len()];
    sample(model, &openings, settings, &mut |place, completion| completions[place] = Some(completion)).unwrap();
    completions.into_iter().map(Option::unwrap).collect()
}

fn tosses(temperature: f32, seed: u64) -> Vec<u32> {
    let settings = SampleSettings { temperature, ..SampleSettings::default() };
    let completions = complete(&mut Table::new(coin), &[(&[9][..], &Free); 400], &settings, seed);
    completions.iter().map(|completion| completion.tokens[0]).collect()
}

#[test]
fn draws_follow_the_probabilities_and_the_seed() {
    let ones = |temperature| tosses(temperature, 1).iter().filter(|&&token| token == 1).count();
    assert!((275..325).contains(&ones(1.0)) && (340..380).contains(&ones(0.5)));
    assert_eq!(ones(0.0), 400);
    assert_eq!(tosses(1.0, 1), tosses(1.0, 1));
    assert_ne!(tosses(1.0, 1), tosses(1.0, 2));
}

#[test]
fn a_shared_beginning_is_read_once() {
    let prompts: Vec<Vec<u32>> = (100..200).map(|own| [vec![5; 50], vec![own]].concat()).collect();
    let prompts: Vec<_> = prompts.iter().map(|prompt| (&prompt[..], &Free)).collect();
    let mut model = Table::new(coin);
    assert_eq!(complete(&mut model, &prompts, &SampleSettings::default(), 0).len(), 100);
    assert_eq!(model.pushed, 50 + 100);
}

#[test]
fn a_text_that_is_cut_is_not_whole() {
    let settings = SampleSettings { max_tokens: 2, ..SampleSettings::default() };
    let prompts: [(&[u32], _); 2] = [(&[9], &Only(vec![1, 1])), (&[9], &Only(vec![1, 1, 1]))];
    let completions = complete(&mut Table::new(|_: &[u32]| vec![0.5, 0.5]), &prompts, &settings, 0);
    let shape = |completion: &Completion| (completion.tokens.len(), completion.is_whole);
    assert_eq!(completions.iter().map(shape).collect::<Vec<_>>(), [(2, true), (2, false)]);
}
