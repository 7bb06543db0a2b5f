# Shared by the scripts here: `step NAME` starts a step, and prints how long the one before it took.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

step_name=
step_start=$SECONDS
step() {
    if [ -n "$step_name" ]; then
        printf -- '-- %s: %d s\n' "$step_name" $((SECONDS - step_start))
    fi
    step_name=$1
    step_start=$SECONDS
    printf '\n== %s\n' "$1"
}

# `install PROGRAM PACKAGE` gets Debian's package if the program is missing.
install() {
    command -v "$1" >/dev/null || { apt-get update -qq && apt-get install -qq -y --no-install-recommends "$2"; }
}

# `test_page BROWSER` needs the program as `cargo test --workspace` builds it.
test_page() {
    REPAIR=$(realpath "${CARGO_TARGET_DIR:-target}/debug/repair") BROWSER=$(command -v "$1") npm --prefix repair-job/page test
}
