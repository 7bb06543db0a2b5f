//! The tasks' rows and types.

use std::path::Path;

use repair_core::{Repairable, schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Failure;
use crate::receipts::{self, Receipt};

pub(crate) const INSTRUCTION: &str = "Extract the data from the text. Use null for anything the text does not state.";
pub(crate) const FIRST_LIMIT: u32 = 200;
pub(crate) const NAMES: [&str; 3] = ["rate_book", "restaurant", "booking"];

#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) id: String,
    pub(crate) text: String,
    pub(crate) gold: Map<String, Value>,
}

fn is_stated(value: &Value) -> bool {
    !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty())
}

pub(crate) fn rows(folder: &Path, task: &str) -> Result<Vec<Row>, Failure> {
    read_lines(&folder.join(format!("{task}.jsonl")))
}

pub(crate) fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, Failure> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>()?)
}

/// The first of the sparsest and the first of the fullest among rows 91 to 100.
pub(crate) fn examples(rows: &[Row]) -> Result<Vec<&Row>, Failure> {
    let stated = |row: &&Row| row.gold.values().filter(|value| is_stated(value)).count();
    let pool = rows.get(90..100).ok_or("examples come from rows 91 to 100")?;
    Ok(pool.iter().min_by_key(stated).into_iter().chain(pool.iter().rev().max_by_key(stated)).collect())
}

pub(crate) fn write_schemas(folder: &Path) -> Result<String, Failure> {
    let [book, place, booking] = NAMES;
    let schemas = [
        (book, schema::<plain::RateBook>()),
        (place, schema::<plain::Restaurant>()),
        (booking, schema::<plain::Booking>()),
        (receipts::TASK, schema::<Receipt>()),
        ("airtime", schema::<AirtimeOrder>()),
    ];
    for (name, schema) in &schemas {
        std::fs::write(folder.join(format!("{name}.json")), schema.to_string())?;
    }
    Ok(format!("wrote {} schemas", schemas.len()))
}

#[derive(Serialize, Deserialize, Repairable)]
struct AirtimeOrder {
    /// The number of the invoice, order or contract.
    number: String,
    /// Whose advertisements these are.
    advertiser: String,
    /// The start of the flight.
    first_day: chrono::NaiveDate,
    /// The end of the flight.
    last_day: chrono::NaiveDate,
    /// The gross total, before the agency's commission.
    gross: f64,
}

/// The same types twice: as they are, and with one more attribute on every optional field that can be grounded.
macro_rules! task_types {
    ($module:ident $(, #[$grounding:meta])?) => {
        pub(crate) mod $module {
            use repair_core::Repairable;
            use serde::{Deserialize, Serialize};

            use super::{Area, EatType, Facility, Food, RatingUnit};

            /// A rating that someone gives to a book.
            #[derive(Serialize, Deserialize, Repairable)]
            pub(crate) struct RateBook {
                /// The title, if the text gives one.
                #[length(min = 1)]
                $(#[$grounding])?
                object_name: Option<String>,
                /// The rating given.
                #[range(0, 10)]
                #[cross(rating_value <= best_rating)]
                rating_value: u8,
                /// The top of the scale, if the text gives it.
                #[range(1, 10)]
                $(#[$grounding])?
                best_rating: Option<u8>,
                $(#[$grounding])?
                rating_unit: Option<RatingUnit>,
            }

            /// A place to eat, as the text describes it.
            #[derive(Serialize, Deserialize, Repairable)]
            pub(crate) struct Restaurant {
                #[length(1, 60)]
                name: String,
                $(#[$grounding])?
                eat_type: Option<EatType>,
                $(#[$grounding])?
                food: Option<Food>,
                $(#[$grounding])?
                area: Option<Area>,
                family_friendly: Option<bool>,
                /// The name of a place nearby, if the text gives one.
                #[length(min = 1)]
                $(#[$grounding])?
                near: Option<String>,
            }

            /// A request to book a table.
            #[derive(Serialize, Deserialize, Repairable)]
            pub(crate) struct Booking {
                /// How many people.
                #[range(1, 20)]
                party_size: u8,
                /// The restaurant's own name, if the text gives one.
                #[length(min = 1)]
                $(#[$grounding])?
                restaurant_name: Option<String>,
                #[length(min = 1)]
                $(#[$grounding])?
                city: Option<String>,
                #[length(min = 1)]
                $(#[$grounding])?
                country: Option<String>,
                /// Only those that the text asks for.
                #[serde(default)]
                $(#[$grounding])?
                facilities: Vec<Facility>,
            }
        }
    };
}

task_types!(plain);
task_types!(grounded, #[repair(grounded(or_none))]);

macro_rules! word_enums {
    ($($name:ident { $($word:ident),* })*) => {$(
        #[derive(serde::Serialize, Deserialize, repair_core::Repairable)]
        #[serde(rename_all = "snake_case")]
        #[allow(clippy::enum_variant_names, reason = "the tasks' labels fix the names")]
        enum $name { $($word),* }
    )*};
}

word_enums! {
    RatingUnit { Stars, Points }
    EatType { CoffeeShop, Pub, Restaurant }
    Food { Chinese, English, FastFood, French, Indian, Italian, Japanese }
    Area { CityCentre, Riverside }
    Facility { Indoor, Internet, Outdoor, Parking, Pool, SmokingRoom, Spa, Wifi }
}
