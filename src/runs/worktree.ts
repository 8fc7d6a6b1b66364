export { describeWorktree } from "./worktree/changes.ts";
