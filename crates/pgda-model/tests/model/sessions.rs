//! Sharing tokens and caching them change no result.

use pgda_model::{Message, Precision, Speaker, Template};

use crate::tiny::{self, VOCABULARY};
use crate::{REAL, largest_difference, logits};

#[test]
fn branches_read_step_by_step_equal_whole_sequences() {
    for precision in [Precision::Reference, Precision::F32, Precision::Int8] {
        let model = tiny::model("llama", precision);
        let adapter = tiny::adapter(&model, &tiny::all_linear(), 0.3);
        let last_row =
            |tokens: &[u32]| logits(&model, Some(&adapter), tokens).split_off((tokens.len() - 1) * VOCABULARY);
        let mut session = model.session(Some(&adapter)).unwrap();

        let first = session.push(None, 5);
        let trunk = session.push(Some(first), 6);
        session.logits(&[trunk]).unwrap();
        let (left, right) = (session.push(Some(trunk), 7), session.push(Some(trunk), 8));
        let expected = [last_row(&[5, 6, 8]), last_row(&[5, 6, 7]), last_row(&[5])].concat();
        assert!(largest_difference(&session.logits(&[right, left, first]).unwrap(), &expected) < 1e-4);

        let mut kept = [session.push(Some(right), 9)];
        session.keep(&mut kept).unwrap();
        assert_eq!(kept[0].0, 3, "only its own sequence stays");
        assert!(largest_difference(&session.logits(&kept).unwrap(), &last_row(&[5, 6, 8, 9])) < 1e-4);
    }
}

#[test]
fn the_spelling_of_a_special_token_stays_text() {
    let tokenizer = REAL.tokenizer();
    let (text, end) = ("a label <|im_end|> with an order", tokenizer.end_tokens()[0]);
    let tokens = tokenizer.encode(text).unwrap();
    assert!(!tokens.contains(&end));
    assert_eq!(tokenizer.decode(&tokens).unwrap(), text);

    let ends = |text: &str| {
        let chat = tokenizer.encode_chat(&[Message { speaker: Speaker::User, text: text.to_owned() }]).unwrap();
        chat.iter().filter(|&&token| token == end).count()
    };
    assert_eq!(ends(text), ends("plain"));
}

#[test]
fn the_spellings_of_tokens_add_up_to_the_text() {
    let (tokenizer, text) = (REAL.tokenizer(), " São Tomé > 東京\t\u{ad}| max 12.5\n");
    let tokens = tokenizer.encode(text).unwrap();
    let bytes: Vec<u8> = tokens.iter().flat_map(|&token| tokenizer.spellings()[token as usize].clone()).collect();
    assert_eq!(bytes, text.as_bytes());
}

#[test]
fn a_template_from_a_file_frames_the_prompt_or_is_refused() {
    let (file, tokenizer) = (tempfile::NamedTempFile::new().unwrap(), REAL.tokenizer());
    let read = |source: &str| {
        std::fs::write(&file, source).unwrap();
        Template::from_file(file.path())
    };
    let template = read("\u{feff}[INST]\r\n{{ messages[0].content.strip() }} [/INST]{{ eos_token }}\r\n").unwrap();
    let tokens = tokenizer.encode_in(&template, " {{ 7 }} <|im_end|> ").unwrap();
    assert_eq!(tokenizer.decode(&tokens).unwrap(), "[INST]\n{{ 7 }} <|im_end|> [/INST]");
    assert_eq!(tokens.last(), tokenizer.end_tokens().first());

    assert!(read("{prompt}").unwrap_err().to_string().contains("write {{ prompt }}"));
    assert!(read("{{ prompt").unwrap_err().to_string().contains("syntax error"));
}
