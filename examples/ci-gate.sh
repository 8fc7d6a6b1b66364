#!/bin/sh
# Runs a CI step. When it fails, hands its log to an agent and waits for a go-ahead before running it again.
# The runner must share a disk with the agent:
#
#   AGENT_BUS_ROOT=/srv/my-thing ci-gate.sh api npm test
#
# Exits 0 once the step passes, 1 when the agent answers anything but "go", and 124 when no answer comes within WAIT.
set -eu
usage="usage: ci-gate.sh AGENT COMMAND..."
agent=${1:?$usage}
shift
: "${1:?$usage}" "${AGENT_BUS_ROOT:?set it to the folder that holds bus.json}"
export AGENT_BUS_PEER=ci

# Under the root, where an agent's MCP server may check a delivered file. Joining from there names no other folder "ci".
logs=$AGENT_BUS_ROOT/ci-logs
mkdir -p "$logs"
(cd "$logs" && agent-bus join ci --role "Runs the build" >/dev/null)

while :; do
  log=$(mktemp "$logs/log.XXXXXX")
  chmod 644 "$log"
  status=0
  "$@" >"$log" 2>&1 || status=$?
  cat "$log"
  if [ "$status" -eq 0 ]; then
    rm "$log"
    exit 0
  fi

  agent-bus deliver "$agent" --file "$log" -s "CI failed with exit $status" -b "The command was: $*"
  # An ask that outlived the job would be answered to nobody, so it expires with the wait.
  reply=$(agent-bus ask "$agent" --json --ttl "${WAIT:-30m}" --wait "${WAIT:-30m}" -s "May CI try again?" \
    -b 'Answer with the subject "go" once it is fixed. Any other answer fails the job.')
  if ! printf '%s\n' "$reply" | grep -qi '"subject":"go"'; then
    echo "$agent gave no go-ahead: $reply" >&2
    exit 1
  fi
done
