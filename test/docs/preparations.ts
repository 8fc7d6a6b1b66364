// What the examples in the docs take for granted. An example starts in a git repository with a bus, as web, beside
// the participants api, render and qa. In these scripts `bus` is the program, and its calls are not the example's.

/** Shell functions for the scripts below. */
export const FUNCTIONS = `
message_id() { grep -o '[0-9]\\{8\\}T[0-9]\\{6\\}Z-[0-9a-f]*' | sed -n 1p; }
run_id() { bus agents status --json | grep -o '"sessionId":"run-[0-9a-f]*' | cut -d'"' -f4 | sed -n "$1p"; }
request_id() { bus status | grep -o -e '--request [0-9a-f]*' | cut -d' ' -f2; }
will_answer() { bus answer "$(bus recv --wait 1m --peer "$1" --json | message_id)" Yes --peer "$1" & }
new_clone() { mkdir "../$1"; cp bus.json "../$1"; cd "../$1"; }
`;

/** Each placeholder, and the real thing that takes its place. */
export const PLACEHOLDERS = [
  [/run-1a2b3c4d/g, "$(run_id 1)"],
  [/run-5e6f7a8b/g, "$(run_id 2)"],
  [/run-58b9396c --request 3f9a1c/g, "$(run_id 1) --request $(request_id)"],
  [/\b\d{8}T\d{6}Z-[0-9a-f]{8}\b|\bID\b/g, "$message"],
  [/(nats|tls):\/\/nats\.example\.com/g, "$NATS_URL"],
  [/--port 4100/g, "--port $FREE_PORT"],
  [/task take --wait 1m/g, "task take --wait 1s"],
];

/** The script of every row whose pattern an example matches runs before it, in this order. */
export const PREPARATIONS = [
  // Folders
  [/agent-bus (init|setup)(?!.*--(move|list|remove))/, "mkdir ../empty; cd ../empty"],
  [/cd my-project/, "mkdir my-project"],
  [/setup .*--(move|list|remove)/, "bus setup"],
  [/~\/projects\/my-thing/, 'mkdir ~/projects; ln -s "$PWD" ~/projects/my-thing'],
  [/completion fish/, "mkdir -p ~/.config/fish/completions"],
  [/\$PROFILE/, "PROFILE=~/profile.ps1"],

  // Mail
  [/'#team'/, "bus group create team; bus group add team web api"],
  [/^agent-bus (group (?!create|ls)|board pipeline)/, "bus group create pipeline"],
  [/^agent-bus (group (rm|show|rename|delete)|board pipeline)/, "bus group add pipeline web render"],
  [/^agent-bus (recv|watch|log|show|answer)/, "message=$(bus ask web Ready? --peer api --json | message_id)"],
  [/answer .*--peer user/, "message=$(bus ask user Ready? --json | message_id)"],
  [/^agent-bus wait/, "message=$(bus ask api Ready? --json | message_id); will_answer api"],
  [/^agent-bus ask api .*--wait/, "will_answer api"],
  [/^agent-bus ask user .*--wait/, "will_answer user"],
  [/^agent-bus release db/, "bus hold db/schema.sql"],
  [/^agent-bus wake api --off/, "bus wake api --agent claude"],
  [/^agent-bus resume/, "bus stop"],
  [/--peer ada/, "bus join ada --role person"],

  // Tasks
  [/^agent-bus task (take|note|done|fail|reopen|cancel) parser|--after parser/, "bus task add Parse --id parser"],
  [/^agent-bus task (note|done|fail|reopen) parser/, "bus task take parser"],
  [/^agent-bus task (show t1|take --wait)|^agent-bus work/, "bus task add Parse"],
  [/task done schema/, "bus task add Design --id schema"],
  [/--peer builder/, "bus task add Build --id passes; bus task add Build --id fails"],

  // Runs
  [/^agent-bus agents (status|wait|output|usage|send) run-/, "bus agents run codex Write --wait 1m"],
  [/run-5e6f7a8b/, "bus agents run codex Write --wait 1m"],
  [/^agent-bus agents (diff|land|discard)/, "bus agents run codex Write --worktree --wait 1m"],
  [
    /agents (approve|deny|cancel)/,
    'bus agents run claude "Ask first" --ask; until [ "$(request_id)" ]; do sleep 0.1; done',
  ],

  // Sites
  [
    /ask api@ci/,
    `bus relay --server "$NATS_URL" --as laptop &
    (new_clone ci; bus join api; bus relay --server "$NATS_URL" --as ci & will_answer api)`,
  ],
  [/send web@laptop/, 'bus relay --server "$NATS_URL" --as laptop --once'],
  [/join api\n.*--as ci/, "new_clone ci"],
];

/** The files of the repository. */
export const FILES = {
  "build.log": "All green\n",
  "review.md": "Review the last commit.\n",
  "out/overlay.json": "{}\n",
  "db/schema.sql": "\n",
  "api/server.ts": "\n",
  "on-message.sh": "#!/bin/sh\ncat\n",
  "plan.json": '[{ "title": "Parse" }]',
  "runs.json": '[{ "agent": "codex", "prompt": "Write" }]',
};

/** The other programs that examples call. */
export const PROGRAMS = { npm: "ls made-*", make: '[ "$1" = passes ]', dsh: "" };
