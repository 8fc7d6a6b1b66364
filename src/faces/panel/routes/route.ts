import type * as v from "valibot";
import type { Context, InputSchema } from "../../../operations/operation.ts";
import type { Activity } from "../activity.ts";
import type { Parent } from "../parent.ts";

/** What the panel lends to its routes, besides what any operation gets. */
export interface PanelContext extends Context {
  readonly activity: Activity;
  readonly parent: Parent;
}

/** An operation without a command line. Every `Operation` is one. */
export interface Route<Schema extends InputSchema = InputSchema, Result = unknown> {
  readonly input: Schema;
  run(input: v.InferOutput<Schema>, context: PanelContext): Result | Promise<Result>;
}

export function defineRoute<Schema extends InputSchema, Result>(route: Route<Schema, Result>): Route<Schema, Result> {
  return route;
}
