//! Models that cannot be used get an error that says why.

use std::fs;
use std::path::Path;

use pgda_model::{Error, LanguageModel, ModelFiles, Passes, Precision};

use crate::tiny;

fn locate(folder: &Path) -> ModelFiles {
    ModelFiles::locate(folder.to_str().unwrap()).unwrap()
}

fn refusal(folder: &Path) -> String {
    LanguageModel::load(&locate(folder), Precision::Int8, Passes::Forward).err().unwrap().to_string()
}

#[test]
fn another_architecture() {
    assert!(refusal(tiny::folder("gpt2").path()).contains("the architecture `gpt2` is not supported"));
}

#[test]
fn weights_that_are_cut_short() {
    let folder = tiny::folder("llama");
    let path = folder.path().join("model.safetensors");
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() - 9]).unwrap();
    assert!(refusal(folder.path()).contains("model.safetensors: damaged weights"));
}

#[test]
fn weights_of_another_shape_than_the_configuration() {
    let folder = tiny::folder("llama");
    let (path, before) = (folder.path().join("config.json"), locate(folder.path()).fingerprint().unwrap());
    fs::write(&path, fs::read_to_string(&path).unwrap().replace(":24", ":32")).unwrap();
    assert!(refusal(folder.path()).contains("gate_proj.weight` has the shape [24, 16]"));
    assert_ne!(locate(folder.path()).fingerprint().unwrap(), before);
}

#[test]
fn a_path_that_does_not_exist_is_not_sought_on_the_hub() {
    assert_eq!(
        ModelFiles::locate("./no/model").unwrap_err().to_string(),
        "unknown model `./no/model`: there is no such folder"
    );
}

#[test]
fn a_text_beyond_the_context() {
    let model = tiny::model("llama", Precision::F32);
    let mut session = model.session(None).unwrap();
    let last = (0..65).fold(None, |after, _| Some(session.push(after, 5)));
    assert!(matches!(session.log_probs(last.as_slice()), Err(Error::TooLong { tokens: 65, limit: 64 })));
}
