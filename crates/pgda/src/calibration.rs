//! From the parser's probability for an answer to the chance that it is right.

use serde::{Deserialize, Serialize};

/// Platt's scaling: a straight line on the log-odds. The default changes nothing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// The factor on the log-odds.
    pub slope: f32,
    /// What is added to them.
    pub offset: f32,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { slope: 1.0, offset: 0.0 }
    }
}

fn log_odds(probability: f32) -> f32 {
    let probability = probability.clamp(1e-5, 1.0 - 1e-5);
    (probability / (1.0 - probability)).ln()
}

impl Calibration {
    /// The chance that an answer with this probability is right.
    pub fn apply(self, probability: f32) -> f32 {
        (1.0 + (-self.slope * log_odds(probability) - self.offset).exp()).recip()
    }

    /// The line that best explains which answers were right. A pull towards the default keeps a few answers from deciding much.
    pub(crate) fn fit(answers: &[(f32, bool)]) -> Self {
        const PULL: f32 = 2.0;
        let (start, mut line) = (Self::default(), Self::default());
        // Steps by each coordinate's largest possible curvature, so that none overshoots.
        let steepest = answers.iter().map(|&(probability, _)| log_odds(probability).powi(2)).sum::<f32>() / 4.0 + PULL;
        for _ in 0..2000 {
            let errors = move |line: Self| {
                answers
                    .iter()
                    .map(move |&(probability, is_right)| (line.apply(probability) - f32::from(is_right), probability))
            };
            let slope = errors(line).map(|(error, probability)| error * log_odds(probability)).sum::<f32>();
            line.slope = (line.slope - (slope + PULL * (line.slope - start.slope)) / steepest).max(0.1);
            let offset = errors(line).map(|(error, _)| error).sum::<f32>();
            line.offset -= (offset + PULL * line.offset) / (answers.len() as f32 / 4.0 + PULL);
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overconfident_parser_is_brought_down_to_its_accuracy() {
        let answers: Vec<_> = (0..500).flat_map(|place| [(0.999, place % 10 > 0), (0.6, place % 2 > 0)]).collect();
        let line = Calibration::fit(&answers);
        assert!((line.apply(0.999) - 0.9).abs() < 0.01 && (line.apply(0.6) - 0.5).abs() < 0.01, "{line:?}");
        assert_eq!(Calibration::fit(&[]), Calibration::default());
    }
}
