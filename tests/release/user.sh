# shellcheck shell=bash
# Sourced by tests/release/run: what a user does with an installed Headroom.

# wait_until SECONDS COMMAND...
wait_until() {
    local end=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < end)) || { say "gave up waiting for: ${*:2}" && return 1; }
        sleep 0.5
    done
}

# There is no window manager to give a window the keyboard.
focus_window() { xdotool search --onlyvisible --name "$1" windowfocus --sync >/dev/null 2>&1; }

wait_for_window() { wait_until "$1" focus_window ' Headroom$'; }

# use_headroom NAME COMMAND...: in each language, opens the window, exports a config from it, and prints a proposal.
use_headroom() {
    local language out window
    local -A title=([en]='Hardware proposal' [zh_CN]='硬件采购建议书') saving=([en]='^Export' [zh_CN]='^导出')
    for language in en zh_CN; do
        # shellcheck disable=SC2154 # set by the caller
        out=$results/$1-$language
        rm -f "$out".*
        "${@:2}" --lang "$language" --set strategy.zero_stage=3 &
        window=$!
        wait_for_window 60
        xdotool key ctrl+e
        wait_until 60 focus_window "${saving[$language]}"
        xdotool key ctrl+a
        xdotool type "$out.json"
        xdotool key Return
        wait_until 60 test -s "$out.json"
        grep -q '"stage": 3' "$out.json"
        wait_for_window 60
        xwd -root -silent >"$out.xwd"
        xdotool key ctrl+z ctrl+q
        wait "$window"

        "${@:2}" proposal --lang "$language" --set model=Llama-3.1-8B --set workload.steps=1000 -o "$out.pdf" >/dev/null
        [[ $(pdftotext "$out.pdf" -) == *"${title[$language]}"* ]]
    done
}
