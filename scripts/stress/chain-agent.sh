#!/bin/bash
# One agent of the stress run with wakes. "$@" is agent-bus, and $AGENT_BUS_ROOT/notes is what it shows the judge.
notes=$AGENT_BUS_ROOT/notes
next=agent$(((${AGENT_BUS_PEER#agent} + 1) % AGENTS))
is_alive() { local stat; read -r stat 2>/dev/null <"/proc/$1/stat" && [[ $stat != *") "[ZX]" "* ]]; }

mapfile -t prompt
for line in "${prompt[@]}"; do
  [[ $line =~ ^\{\"id\":\"([^\"]+)\" ]] || continue
  id=${BASH_REMATCH[1]}
  echo "$AGENT_BUS_RUN $$" >>"$notes/prompts/$id"
  while read -r run pid; do
    [ "$pid" != $$ ] && is_alive "$pid" && echo "$id is in $run and $AGENT_BUS_RUN" >>"$notes/overlaps"
  done <"$notes/prompts/$id"
done

sleep 0.1
for line in "${prompt[@]}"; do
  if [[ $line =~ \"subject\":\"step\ ([0-9]+)\" ]]; then
    step=${BASH_REMATCH[1]}
    [ -e "$notes/passed/$step" ] && continue
    if [ "$step" -lt "$STEPS" ]; then "$@" ask "$next" -s "step $((step + 1))" >/dev/null || exit 1; fi
    : >"$notes/passed/$step"
  elif [[ $line =~ \"from\":\"(agent[0-9]+)\".*was\ woken,\ but ]]; then
    # What a model would do on hearing that the agent it gave work to has failed.
    "$@" send "${BASH_REMATCH[1]}" -s "try again" >/dev/null || exit 1
  fi
done
if [[ ${prompt[*]} == *'"kind":"ask"'* ]]; then echo "passed on"; else echo NO_REPLY; fi
