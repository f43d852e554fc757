# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Bash completion for vpmu-run, vpmu-ctl and vpmu-qemu. Every word comes from
# the commands' own help. Where none fits, bash completes a file name.

# _vpmu_ask SED_SCRIPT COMMAND...: pick words from what it prints.
_vpmu_ask() {
    "${@:2}" 2>/dev/null | sed -En "$1"
}

_vpmu_cpus() {
    _vpmu_ask '/^$/q; s/^  (\S+).*/\1/p' "$1" -cpu help
}

_vpmu_properties() {
    _vpmu_ask '/^  (x-|implicit=|shape=)/d; s/^  ([a-z-]+=)<.*/\1/p' \
        "$1" -device vpmu,help
}

_vpmu_long_options() {
    "$1" --help 2>/dev/null | grep -oE -e "--[a-z][a-z-]*"
}

# _vpmu_offer WORDS: those that continue the word under the cursor.
_vpmu_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}

# The QEMU beside the command that is being completed.
_vpmu_qemu_beside() {
    echo "${1%vpmu-*}vpmu-qemu"
}

# Prints where the guest's command starts, if that is not after the cursor.
_vpmu_command_index() {
    local i with_value
    with_value=$(_vpmu_ask 's/^  (--[a-z-]+)=.*/\1/p' "$1" --help)

    for ((i = 1; i <= cword; i++)); do
        if [[ ${words[i]} != -* || ($i -gt 1 && ${words[i - 1]} == --) ]]; then
            echo "$i"
            return
        elif grep -qxF -e "${words[i]}" <<<"$with_value"; then
            ((i++))
        fi
    done
}

_vpmu_run() {
    local cur prev words cword start offset=0 i
    # shellcheck disable=SC2034  # set by -s, which splits --option=value
    local split
    _init_completion -s -n : || return

    start=$(_vpmu_command_index "$1")
    if [[ $start ]]; then
        # COMP_WORDS, unlike words, is also split at each = and colon.
        local before joined
        printf -v before %s "${words[@]:0:start}"
        for ((i = 0; ${#joined} < ${#before}; i++)); do
            joined+=${COMP_WORDS[i]} offset=$((i + 1))
        done
        _command_offset "$offset"
    elif [[ $prev == --cpu ]]; then
        _vpmu_offer "$(_vpmu_cpus "$(_vpmu_qemu_beside "$1")")"
    elif [[ $prev == --set ]]; then
        _vpmu_offer "$(_vpmu_properties "$(_vpmu_qemu_beside "$1")")"
    elif [[ $prev == --user ]]; then
        _vpmu_offer "$(compgen -u)"
    elif [[ $cur == -* ]]; then
        _vpmu_offer "$(_vpmu_long_options "$1")"
    fi
}

_vpmu_ctl() {
    local cur prev words cword verbs verb
    _init_completion -n =: || return

    verbs=$(_vpmu_ask 's/^  ([a-z][a-z-]*)( .*|$)/\1/; T; /^vpmu-ctl$/!p' \
        "$1" --help)
    verb=$(printf '%s\n' "${words[@]:1:cword-1}" | grep -m1 -xF -e "$verbs")
    if [[ $cur == -* ]]; then
        _vpmu_offer "$(_vpmu_long_options "$1")"
    elif [[ ! $verb && $prev != --connect ]]; then
        _vpmu_offer "$verbs"
    elif [[ $prev == events ]]; then
        _vpmu_offer "$(_vpmu_ask '1d; s/ .*//p' "$1" profiles)"
    elif [[ $verb == enable && $prev != enable ]]; then
        _vpmu_offer "$(_vpmu_properties "$(_vpmu_qemu_beside "$1")")"
    fi
}

_vpmu_qemu() {
    local cur prev words cword
    _init_completion || return

    if [[ $prev == -cpu ]]; then
        _vpmu_offer "$(_vpmu_cpus "$1")"
    elif [[ $prev == -device ]]; then
        _vpmu_offer "$(_vpmu_ask 's/^name "([^"]+)".*/\1/p' "$1" -device help)"
    elif [[ $cur == -* ]]; then
        _vpmu_offer "$(_vpmu_ask 's/^(-[a-zA-Z][a-zA-Z0-9-]*).*/\1/p' "$1" -help)"
    fi
}

complete -o default -F _vpmu_run vpmu-run
complete -o default -F _vpmu_ctl vpmu-ctl
complete -o default -F _vpmu_qemu vpmu-qemu
