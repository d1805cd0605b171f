use pgda_decode::{Beam, BeamSettings, Free, beam_search};

use crate::{Only, Table};

/// Token 1 is likelier at first, but the best whole sequence starts with 2.
fn garden_path(sequence: &[u32]) -> Vec<f32> {
    match sequence[1..] {
        [] => vec![0.0, 0.6, 0.399, 0.001],
        [1] => vec![0.1, 0.3, 0.3, 0.3],
        _ => vec![1.0, 0.0, 0.0, 0.0],
    }
}

fn search(width: usize, margin: Option<f32>) -> Vec<Beam> {
    let settings = BeamSettings { width, margin, length_penalty: 0.0, ..BeamSettings::default() };
    beam_search(&mut Table::new(garden_path), &[(&[9], &Free)], &settings).unwrap().remove(0)
}

#[test]
fn a_wider_beam_finds_what_a_greedy_one_misses() {
    assert_eq!(search(1, None)[0].tokens, [1, 1]);
    let best = &search(2, None)[0];
    assert_eq!(best.tokens, [2]);
    assert!((best.log_prob.exp() - 0.399).abs() < 1e-6);
}

#[test]
fn the_margin_drops_only_unlikely_beams() {
    let (all, likely) = (search(10, None), search(10, Some(3.0)));
    assert_eq!(all.len(), 6);
    assert_eq!(likely, all[..5]);
}

#[test]
fn the_length_penalty_counts_generated_tokens_only() {
    // Two tokens at -2 in all, against six at -3.
    let probabilities = |sequence: &[u32]| match sequence[100..] {
        [] => vec![0.0, (-2.0_f32).exp(), (-3.0_f32).exp()],
        [1] | [2, _, _, _, _] => vec![1.0, 0.0, 0.0],
        _ => vec![0.0, 0.0, 1.0],
    };
    let beams = beam_search(&mut Table::new(probabilities), &[(&[7; 100], &Free)], &BeamSettings::default()).unwrap();
    let scores: Vec<f32> = beams[0].iter().map(|beam| (beam.score * 100.0).round() / 100.0).collect();
    assert_eq!(scores, [-0.5, -1.0]);
}

#[test]
fn each_prompt_keeps_to_its_constraint_and_the_model_s_own_probability() {
    let prompts: [(&[u32], _); 3] = [(&[9], &Only(vec![3])), (&[9], &Only(vec![1, 2])), (&[8], &Only(vec![2, 2]))];
    let settings = BeamSettings { margin: Some(1.0), ..BeamSettings::default() };
    let beams = beam_search(&mut Table::new(garden_path), &prompts, &settings).unwrap();
    assert_eq!((beams[0].len(), &beams[0][0].tokens[..], &beams[1][0].tokens[..]), (1, &[3][..], &[1, 2][..]));
    assert!((beams[0][0].log_prob.exp() - 0.001).abs() < 1e-6);
    assert_eq!(beams[2], []);
}

#[test]
fn a_beam_that_never_ends_is_not_returned() {
    let settings = BeamSettings { max_tokens: 5, ..BeamSettings::default() };
    assert_eq!(beam_search(&mut Table::new(|_: &[u32]| vec![0.0, 1.0]), &[(&[9], &Free)], &settings).unwrap(), [[]]);
}

#[test]
fn a_later_group_pays_for_each_token_that_an_earlier_one_took() {
    let search = |diversity| {
        let settings = BeamSettings { width: 2, groups: 2, diversity, length_penalty: 0.0, ..BeamSettings::default() };
        beam_search(&mut Table::new(garden_path), &[(&[9], &Free)], &settings).unwrap().remove(0)
    };
    assert!(search(0.0).iter().all(|beam| beam.tokens == [1, 1]));
    assert_eq!(search(1.0).iter().map(|beam| &beam.tokens[..]).collect::<Vec<_>>(), [&[2][..], &[1, 1]]);
    let cheap = &search(0.1)[1];
    assert!(cheap.tokens == [1, 2] && (cheap.log_prob - cheap.score - 0.1).abs() < 1e-6);
}
