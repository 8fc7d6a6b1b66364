import { wholeBoard } from "../../../bus/groups/board.ts";
import { board as operation } from "../../../operations/groups/board.ts";
import { defineRoute } from "./route.ts";

export const board = defineRoute({
  input: operation.input,
  run: async (input, context) => wholeBoard(await operation.run(input, context)),
});
