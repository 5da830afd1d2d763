# shellcheck shell=bash
# What the checks of the installed tree and of the packages share. They run from the top of the checkout.
set -euo pipefail

build=$(realpath "${BUILD:-build}")
work=$(realpath "$(mktemp -d)")
counted=$work/counted
as_user=() # what goes before a command of the user who owns the jobs
jobs=()
export QSHIELD_DIR=$work/home/run QSHIELD_IDLE_EXIT=1m QSHIELD_INTERVAL=10m XDG_CONFIG_HOME=$work/home
export QSHIELD_CACHE=yes QSHIELD_SHARED_DIR=none QSHIELD_WATCH=none HOME=$work/home
unset SUDO_UID

chmod 755 "$work"
mkdir "$work/home"
install "$build/bin/qshield" "$work"

stop_proxy() { "${as_user[@]}" "$work/qshield" stop >/dev/null; }
trap 'stop_proxy || true; rm -rf "$work"' EXIT

fail() { echo "FAILED: $*" >&2; exit 1; }
same() { [[ $2 == "$3" ]] || fail "$1: expected \"$2\", got \"$3\""; }
quietly() { "$@" >"$work/output" 2>&1 || { cat "$work/output" >&2; fail "$*"; }; }

# check NAME [PROGRAM...] runs the function NAME, if those programs are installed.
check() {
    local program
    for program in "${@:2}"; do
        if command -v "$program" >/dev/null; then continue; fi
        [[ -z ${TEST_NO_SKIP-} ]] || fail "$1 needs $program"
        echo "skipped ${1//_/ }: no $program"
        return
    done
    "$1"
    echo "ok ${1//_/ }"
}

# Puts a counting wrapper before the Grid Engine on PATH, and submits 30 held jobs.
start_jobs() {
    "$build/tests/counter" "$counted" qstat qsub
    install -m 666 /dev/null "$counted/log"
    PATH=$counted:$PATH
    for _ in {1..30}; do jobs+=("$("${as_user[@]}" "$counted/qsub" -terse -h -b y true)"); done
    real_answers=$(poll "$counted/qstat")
}

poll() {
    local job
    for job in "${jobs[@]}"; do "${as_user[@]}" env -C / "$@" -j "$job" 2>&1 || echo "exit $?"; done
}

# main_job QSTAT... polls the jobs one by one from outside the checkout: same bytes, few real commands.
main_job() {
    local real_commands
    rm -rf "$QSHIELD_DIR"
    : >"$counted/log"
    same "the answers" "$real_answers" "$(poll "$@")"
    # Each `qshield run` asks the command for its version, which does not reach the scheduler.
    real_commands=$(grep -cv -- ' --version$' "$counted/log" || true)
    ((real_commands > 0 && real_commands <= 10)) || fail "$* ran $real_commands real commands"
    stop_proxy
}
