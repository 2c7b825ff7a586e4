// What the views of memory and the inbox share.

import { post } from "../core/api.js";
import { words } from "../core/format.js";
import { badge } from "../parts/blocks.js";

export const scopeOf = ({ user, scope }) => `user ${user}` + (scope.name ? `, ${words(scope.level)} ${scope.name}` : "");

/** The warnings of a memory, or of a recall's hit. */
export function memoryFlags(memory) {
  return [
    (memory.conflict || memory.conflicts_with?.length > 0) && badge("CONFLICT"),
    memory.high_impact && badge("PARTIAL", "high impact"),
    memory.evidence_retracted && badge("FAILED", "evidence retracted"),
    memory.demoted && badge("DEMOTED"),
  ];
}

/** Returns the command's result, and throws if it was refused. */
export async function memoryCommand(user, action) {
  const [result] = (await post("memory/commands", { user, action })).results;
  if (result.effect === "REFUSED") throw new Error(result.message);
  return { ...result, message: result.message || "Done" };
}
