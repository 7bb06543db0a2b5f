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
