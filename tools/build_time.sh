#!/usr/bin/env bash
# Builds 100 derived structs, and the same structs with Deserialize + JsonSchema + garde::Validate, and prints the ratio.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$root/target/build-time
mkdir -p "$work/src/bin"
cd "$work"
cp "$root/Cargo.lock" .
cat > Cargo.toml <<TOML
[package]
name = "build-time"
edition = "2024"

[workspace]

[dependencies]
garde = { version = "0.23", features = ["derive", "regex"] }
repair-core = { path = "$root/repair-core" }
schemars = "1"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
TOML

# Each program reads, validates and describes every struct, so that none of the generated code is dead.
program() {
    local derives=$1 used=$2
    shift 2
    echo "#![allow(dead_code)]"
    for n in $(seq 100); do
        echo "/// Record $n.
#[derive(serde::Deserialize, $derives)]
struct S$n { #[$1] name: String, #[$2] age: u8, #[$3] id: String, #[$4] tags: Vec<String>, #[$5] price: f64, $6 note: Option<String> }"
    done
    echo "$used"
    echo "fn main() { let text = std::env::args().collect::<String>(); $(printf 'used::<S%d>(&text);' $(seq 100)) }"
}
program repair_core::Repairable \
    'fn used<T: repair_core::Repairable>(text: &str) { println!("{} {}", repair_core::schema::<T>(), repair_core::parse::<T>(text).is_ok()); }' \
    'length(1, 50)' 'range(0, 120)' 'pattern("^[A-Z]+$")' 'length(max = 9)' 'range(min = 0)' '' > src/bin/ours.rs
program 'schemars::JsonSchema, garde::Validate' \
    'fn used<T: serde::de::DeserializeOwned + schemars::JsonSchema + garde::Validate<Context = ()>>(text: &str) { println!("{} {}", schemars::schema_for!(T).as_value(), serde_json::from_str::<T>(text).is_ok_and(|it| it.validate().is_ok())); }' \
    'garde(length(chars, min = 1, max = 50))' 'garde(range(min = 0, max = 120))' 'garde(pattern("^[A-Z]+$"))' \
    'garde(length(max = 9))' 'garde(range(min = 0.0))' '#[garde(skip)]' > src/bin/peers.rs

export CARGO_INCREMENTAL=0
TIMEFORMAT='%U %S'
for command in check build; do
    cargo $command --quiet --bins
    for _ in $(seq 7); do
        for side in ours peers; do
            touch src/bin/$side.rs
            echo "$side $({ time cargo $command --quiet --bin $side; } 2>&1)"
        done
    done | awk -v command=$command '
        { seconds = $2 + $3; if (!($1 in best) || seconds < best[$1]) best[$1] = seconds }
        END { printf "cargo %s: %.1f s of CPU against %.1f s, %.2f times\n", command, best["ours"], best["peers"], best["ours"] / best["peers"] }'
done
