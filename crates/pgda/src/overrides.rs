//! Changing settings by name, as the command line and plans do.

use itertools::Itertools;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::settings::Settings;

impl Settings {
    /// Sets the setting with a dotted name, such as `augment.spqg.templates`. A table sets each of its own,
    /// and the text `none` empties a setting that may be empty.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let fault = |cause: &dyn std::fmt::Display| Error::Setting(format!("the setting `{name}`: {cause}"));
        let all = serde_json::to_value(&*self).map_err(|cause| fault(&cause))?;
        let name_in_all = name.trim().to_lowercase().replace('-', "_");
        let pointer = format!("/{}", name_in_all.replace('.', "/"));
        let Some(old) = all.pointer(&pointer) else {
            return Err(Error::Setting(format!(
                "there is no setting `{name}`; the nearest is `{}`",
                nearest(&name_in_all, &all)
            )));
        };
        // A table of one key may also be a choice with its values, as for `train.stopping`.
        if let (Value::Object(table), Value::Object(old)) = (value, old)
            && old.len() > 1
        {
            return table.iter().try_for_each(|(key, value)| self.set(&format!("{name}.{key}"), value));
        }
        let with = |value: Value| {
            let mut all = all.clone();
            all.pointer_mut(&pointer).into_iter().for_each(|place| *place = value.clone());
            serde_json::from_value::<Self>(all)
        };
        let is_none = value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("none"));
        let emptied =
            is_none.then(|| with(if old.is_array() { Value::Array(Vec::new()) } else { Value::Null }).ok()).flatten();
        let changed = emptied.map_or_else(|| with(value.clone()), Ok).map_err(|cause| fault(&cause))?;
        // A number of epochs that was asked for is not cut short.
        let enough_examples = changed.enough_examples.filter(|_| name_in_all != "train.epochs");
        *self = Self { device: self.device, memory: self.memory, enough_examples, ..changed };
        Ok(())
    }
}

fn names(value: &Value) -> Vec<String> {
    let own = |(key, value): (&String, &Value)| {
        [key.clone()].into_iter().chain(names(value).into_iter().map(|inner| format!("{key}.{inner}"))).collect_vec()
    };
    value.as_object().into_iter().flatten().flat_map(own).collect()
}

/// A name may also have been given without the tables that it is in.
fn nearest(wanted: &str, all: &Value) -> String {
    let wanted: String = wanted.chars().take(100).collect();
    let distance = |name: &String| {
        let endings = name.match_indices('.').map(|(at, _)| &name[at + 1..]).chain([name.as_str()]);
        endings.map(|ending| strsim::osa_distance(&wanted, ending)).min()
    };
    names(all).into_iter().min_by_key(distance).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn settings_are_set_by_name_or_refused_with_the_nearest() {
        let mut settings = Settings::default();
        settings.set("Augment", &json!({ "spqg": { "templates": 7 }, "share": "none" })).unwrap();
        settings.set("augmenters", &json!("none")).unwrap();
        settings.set("ask.template", &json!("none")).unwrap();
        assert_eq!((settings.augment.spqg.templates, settings.augment.share, settings.augmenters.len()), (7, None, 0));

        let mut error = |name, value| settings.set(name, &value).unwrap_err().to_string();
        assert!(error("epocs", json!(1)).ends_with("the nearest is `train.epochs`"));
        assert!(error("augment", json!({ "spqr": { "rewrite": 1 } })).ends_with("`augment.spqr.rewrites`"));
        assert!(error("train.epochs", json!("many")).starts_with("the setting `train.epochs`: invalid type"));
    }
}
