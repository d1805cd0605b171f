//! Beam search against that of transformers.

use pgda_decode::{BeamSettings, Free, Model, Result, beam_search};
use pgda_model::{LanguageModel, ModelFiles, Node, Passes, Precision, Session};
use serde::Deserialize;

#[derive(Deserialize)]
struct Cases {
    beams: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    prompt: Vec<u32>,
    end: Vec<u32>,
    /// Those that ended, with their scores.
    beams: Vec<(Vec<u32>, f32)>,
    width: usize,
    groups: usize,
    length_penalty: f32,
}

/// A session that ends its texts at other tokens than the model's own.
struct EndingAt<'a>(Session<'a>, &'a [u32]);

impl Model for EndingAt<'_> {
    fn push(&mut self, after: Option<Node>, token: u32) -> Node {
        self.0.push(after, token)
    }

    fn log_probs(&mut self, nodes: &[Node]) -> Result<Vec<f32>> {
        Ok(self.0.log_probs(nodes)?)
    }

    fn end_tokens(&self) -> &[u32] {
        self.1
    }
}

#[test]
#[ignore = "needs transformers: run scripts/check-peers"]
fn beams_and_scores_equal_those_of_transformers() {
    let cases: Cases =
        serde_json::from_slice(&std::fs::read(std::env::var("PGDA_PEER_CASES").unwrap()).unwrap()).unwrap();
    let files = ModelFiles::locate("HuggingFaceTB/SmolLM2-135M-Instruct").unwrap();
    let model = LanguageModel::load(&files, Precision::F32, Passes::Forward).unwrap();
    for case in cases.beams {
        let Case { width, groups, length_penalty, .. } = case;
        let settings = BeamSettings { width, groups, length_penalty, max_tokens: 48, ..BeamSettings::default() };
        let mut session = EndingAt(model.session(None).unwrap(), &case.end);
        let beams = beam_search(&mut session, &[(&case.prompt, &Free)], &settings).unwrap().remove(0);
        // In transformers, a beam that has not ended can push out one that has.
        assert!(beams.len() == case.beams.len() || case.beams.len() < width);
        let mut ours = beams.iter();
        for (tokens, score) in case.beams {
            assert!(
                ours.any(|beam| beam.tokens == tokens && (beam.score - score).abs() < 1e-3),
                "{tokens:?}: {beams:?}"
            );
        }
    }
}
