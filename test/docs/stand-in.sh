#!/bin/sh
# Plays claude or codex, whichever it is called as. It approves a review, and otherwise writes one new file.
# Told to ask first, claude waits for a decision on a command.
[ "$1" = --version ] && echo 1.2.3 && exit
case "$0" in
*claude) while read -r prompt; do case "$prompt" in *'"type":"user"'*) break ;; esac done ;;
*) prompt=$(cat) ;;
esac
text=Done
case "$prompt" in
*APPROVE*) text=APPROVE ;;
*"Ask first"*)
  echo '{"type":"control_request","request_id":"1","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"make"}}}'
  read -r decision
  ;;
*) echo done >"made-$$" ;;
esac
case "$0" in
*claude) echo '{"type":"result","session_id":"s1","result":"'$text'"}' ;;
*)
  echo '{"type":"thread.started","thread_id":"s1"}'
  echo '{"type":"item.completed","item":{"id":"1","type":"agent_message","text":"'$text'"}}'
  echo '{"type":"turn.completed","usage":{"input_tokens":1,"output_tokens":1}}'
  ;;
esac
