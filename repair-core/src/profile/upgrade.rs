//! Profiles of earlier releases.

use serde_json::{Map, Value};

/// Turns a profile of `version` into one of the next.
pub(super) fn upgrade(version: u32, profile: &mut Value) {
    if let (1, Some(profile)) = (version, profile.as_object_mut()) {
        from_version_1(profile);
    }
    profile["version"] = (version + 1).into();
}

/// Its `settings` have the names of a `Spec`'s, but lack those of the parser.
fn from_version_1(profile: &mut Map<String, Value>) {
    let Some(Value::Object(mut settings)) = profile.remove("settings") else { return };
    profile.extend(settings.remove_entry("has_own_wording"));
    profile.insert("spec".into(), settings.into());
    profile.insert("knows_reading".into(), false.into());
    profile.insert("wording".into(), 1.into());
}
