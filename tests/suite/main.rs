//! The integration tests, in one program so that they link once.

mod agreement;
mod auto_traits;
mod batches;
mod calibration;
mod clients;
mod corpus;
mod cross;
mod dialects;
mod evidence;
mod formats;
mod grounding;
mod item_settings;
mod lints;
mod loop_properties;
mod losses;
mod manual;
mod messages;
mod observing;
mod reading;
mod reading_properties;
mod recordings;
mod remedies;
mod repairing;
#[cfg(feature = "rig")]
mod rig;
mod run_time_schemas;
mod secrets;
mod settings;
mod shapes;
mod spellings;
mod streaming;
mod support;
mod test_doubles;
mod trust;
