//! A contact from a text, through OpenAI or a compatible server.

use repair_core::client::OpenAi;
use repair_core::{Extractor, Repairable};

/// A person and how to reach them.
#[derive(Debug, serde::Deserialize, Repairable)]
struct Contact {
    name: String,
    #[range(0, 120)]
    age: u8,
    #[email]
    email: String,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let extractor = Extractor::new(OpenAi::from_env()?);
    let contact: Contact = extractor.extract("Mira Voss is 34; write to mira@example.com.").await?;
    println!("{}, {}, {}", contact.name, contact.age, contact.email);
    Ok(())
}
