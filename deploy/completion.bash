# shellcheck shell=bash
# Subcommands and options are read from qshield's own help, so they always match the installed version.

_qshield_subcommands() { "$1" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z]*\).*/\1/p'; }
_qshield_options() { "$1" "$2" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u; }

_qshield() {
    local program=${COMP_WORDS[0]/#\~/$HOME} subcommand=${COMP_WORDS[1]} word=$2 previous=$3 how
    if ((COMP_CWORD == 1)); then
        how=(-W "$(_qshield_subcommands "$program") --help --version")
    else
        case $subcommand:$previous in
            run:run | run:--) how=(-c) ;;
            run:* | config:--check) compopt -o default 2>/dev/null; return 0 ;;
            site:--scheduler) how=(-W "slurm sge pbs torque lsf") ;;
            config:--user) how=(-u) ;;
            jobs:--state) how=(-W "queued held running suspended done failed ended") ;;
            jobs:--outcome) how=(-W "success exit signal timeout out_of_memory cancelled node_failure not_started") ;;
            *:--queue | *:--name | *:--step | *:--tail | *:--id | *:--limit | *:--timeout | *:--port) return 0 ;;
            *) how=(-W "$(_qshield_options "$program" "$subcommand")") ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen "${how[@]}" -- "$word")
}

complete -F _qshield qshield
