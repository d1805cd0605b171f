//! The tokenizer of an encoder that comes with only a vocabulary, as SimCSE's do.

use tokenizers::Tokenizer;
use tokenizers::models::bpe::BPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::processors::bert::BertProcessing;

use crate::error::{InFile, Result};
use crate::files::{ModelFiles, TOKENIZER_CONFIG, WORD_PIECES};

pub(super) fn tokenizer(files: &ModelFiles) -> Result<Tokenizer> {
    let path = |name| files.path(name).to_string_lossy().into_owned();
    let (mut tokenizer, [start, end]) = match *files.tokenizer_files() {
        [WORD_PIECES] => {
            let settings: serde_json::Value = files.optional_json(TOKENIZER_CONFIG)?.unwrap_or_default();
            let normalizer = BertNormalizer::new(true, true, None, settings["do_lower_case"] != false);
            let mut tokenizer =
                Tokenizer::new(WordPiece::from_file(&path(WORD_PIECES)).build().in_file(files.folder())?);
            tokenizer
                .with_normalizer(Some(normalizer))
                .in_file(files.folder())?
                .with_pre_tokenizer(Some(BertPreTokenizer));
            (tokenizer, ["[CLS]", "[SEP]"])
        }
        [vocabulary, merges] => {
            let mut tokenizer =
                Tokenizer::new(BPE::from_file(&path(vocabulary), &path(merges)).build().in_file(files.folder())?);
            tokenizer.with_pre_tokenizer(Some(ByteLevel::default().add_prefix_space(false)));
            (tokenizer, ["<s>", "</s>"])
        }
        _ => return crate::tokenizer::read(files),
    };
    let token = |text: &str| {
        let id = tokenizer.token_to_id(text).ok_or_else(|| format!("the vocabulary lacks {text}"));
        id.map(|id| (text.to_owned(), id)).in_file(files.folder())
    };
    let frame = BertProcessing::new(token(end)?, token(start)?);
    tokenizer.with_post_processor(Some(frame));
    Ok(tokenizer)
}
