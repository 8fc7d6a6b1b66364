#!/bin/sh
# Prints each of a participant's unread messages once, and leaves them unread for its agent.
# Cron mails you whatever a job prints:
#
#   PATH=/home/you/.local/bin:/usr/bin:/bin
#   */5 * * * * /path/to/cron-watcher.sh /home/you/projects/my-thing api /home/you/.api-mail-seen
set -eu
usage="usage: cron-watcher.sh ROOT NAME SEEN_FILE"
root=${1:?$usage} name=${2:?$usage} seen=${3:?$usage}

# --root and --peer stand in for a working folder; --keep only looks.
mail=$(agent-bus recv --keep --json --root "$root" --peer "$name")
# Quotes within a subject or body are escaped, so only a real id matches.
ids=$(printf '%s\n' "$mail" | grep -o '"id":"[^"]*"' | cut -d '"' -f 4)

for id in $ids; do
  grep -qsxF "$id" "$seen" || agent-bus show "$id" --root "$root"
done
printf '%s\n' "$ids" >"$seen"
