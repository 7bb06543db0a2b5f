//! The generate, validate, repair loop, with no I/O and no clock.

mod arrival;
mod assembly;
mod brief;
mod budget;
mod chances;
mod combine;
mod continuation;
mod delivered;
mod election;
mod judge;
mod list;
mod machine;
mod overlaps;
mod passages;
mod policy;
pub(crate) mod prompt;
pub(crate) mod report;
mod retry;
mod room;
mod salvage;
mod setters;
mod spec;
mod stall;
mod tool;

use std::time::Duration;

pub(crate) use self::assembly::Assembly;
pub(crate) use self::brief::{Brief, Sharing};
pub(crate) use self::budget::{Budget, estimate};
pub(crate) use self::delivered::Delivered;
pub(crate) use self::election::Election;
pub(crate) use self::list::{ListItem, ListLoop};
pub use self::machine::RepairLoop;
pub(crate) use self::overlaps::Overlaps;
pub(crate) use self::policy::{Policy, Subject};
pub(crate) use self::salvage::salvage;
pub(crate) use self::setters::loop_setters;
pub use self::spec::Spec;
pub use self::tool::Tool;
use crate::client::{ClientError, Request};
use crate::model::schema::Schema;
use crate::repair::report::{Ending, Error, Transcript};

/// What a driver needs of a loop between replies, whether that is for one value or a list's items.
pub(crate) trait Machine {
    fn schema(&self) -> &Schema;

    fn transcript(&self) -> &Transcript;

    fn request(&mut self) -> Result<Request, Error>;

    /// Gives how long to wait before the next request.
    fn failure(&mut self, error: ClientError) -> Duration;

    /// Ends the loop for a reason of the driver's.
    fn abort(&mut self, ending: Ending) -> Error;
}
