// Judging a tool from its definition, and a result from its schema.

import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { asList, asObject, asText, isObject, type JsonObject } from "./json.ts";

export type Tool = JsonObject & { name: string };

const WRITING_WORDS = [
  /^(delet|remov|creat|updat)(e|es|ed|ing)$/,
  /^((send|book|buy|publish)(e?s|ed|ings?)?|sent|bought)$/,
  /^(cancel(s|l?ed|l?ing)?|transfer(s|red|ring)?)$/,
];
const COST_WORDS = [/^((pay|cost)(s|ed|ing)?|paid|charg(e|es|ed|ing))$/];
const FILLER_WORDS = ["a", "an", "the", "this", "tool"];
const SAMPLES: JsonObject = { string: "test", integer: 1, number: 1, boolean: false, array: [] };

export const isTool = (value: unknown): value is Tool => typeof asObject(value).name === "string";
export const descriptionOf = (tool: Tool) => asText(tool.description) ?? "";
const readOnlyHint = (tool: Tool) => asObject(tool.annotations).readOnlyHint;
const hasValidSchema = (tool: Tool) => asObject(tool.inputSchema).type === "object";

/** Splits prose, snake_case and camelCase alike. */
function words(text: string): string[] {
  const spaced = text.replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  return spaced.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

function mentions(patterns: RegExp[], text: string): boolean {
  return words(text).some((word) => patterns.some((pattern) => pattern.test(word)));
}

/** Any sign of writing or cost outweighs readOnlyHint. */
export function mayHaveEffects(tool: Tool): boolean {
  const text = `${tool.name} ${descriptionOf(tool)}`;
  return readOnlyHint(tool) === false || mentions([...WRITING_WORDS, ...COST_WORDS], text);
}

export const isReadOnly = (tool: Tool) => readOnlyHint(tool) === true && !mayHaveEffects(tool);

/** Whether the description says anything that the name does not. */
function isDescribed(tool: Tool): boolean {
  const stems = (text: string) =>
    words(text)
      .filter((word) => !FILLER_WORDS.includes(word))
      .map((word) => word.replace(/s$/, ""));
  const named = stems(tool.name);
  return stems(descriptionOf(tool)).some((stem) => !named.includes(stem));
}

function requiredInputs(tool: Tool): [name: string, schema: JsonObject][] {
  const { required, properties } = asObject(tool.inputSchema);
  const names = asList(required).filter((name) => typeof name === "string");
  return names.map((name) => [name, asObject(asObject(properties)[name])]);
}

export function* faults(tool: Tool): Generator<[code: string, note: string]> {
  if (!hasValidSchema(tool)) {
    yield ["tool-schema-invalid", "The inputSchema is not a schema of type object."];
  }
  if (Object.keys(asObject(tool.annotations)).length === 0) {
    yield ["tool-annotations-missing", "The tool has no annotations."];
  }
  // Later sentences often speak of other tools; the first says what this one does.
  const [summary = ""] = descriptionOf(tool).split(". ");
  if (readOnlyHint(tool) === true && mentions(WRITING_WORDS, `${tool.name} ${summary}`)) {
    yield ["tool-contradiction", "The tool is marked read-only but says that it writes."];
  }
  if (!isDescribed(tool)) {
    yield isReadOnly(tool)
      ? ["tool-output-unclear", "The tool does not say what it returns."]
      : ["tool-effects-unclear", "The tool does not say what it changes."];
  }
  const undescribed = requiredInputs(tool).filter(([, schema]) => !schema.description);
  if (undescribed.length > 0) {
    const names = undescribed.map(([name]) => name).join(", ");
    yield ["tool-inputs-unclear", `Required inputs lack a description: ${names}.`];
  }
}

/** A value for each required input, unless one cannot be made up. */
export function sampleArguments(tool: Tool): JsonObject | undefined {
  const entries = requiredInputs(tool).map(([name, schema]): [string, unknown] => {
    const offered = asList(schema.enum)[0] ?? asList(schema.examples)[0] ?? schema.default;
    return [name, offered ?? SAMPLES[asText(schema.type) ?? ""]];
  });
  const isComplete = hasValidSchema(tool) && entries.every(([, value]) => value !== undefined);
  return isComplete ? Object.fromEntries(entries) : undefined;
}

export function breaksOutputSchema(tool: Tool, result: JsonObject): boolean {
  if (!isObject(tool.outputSchema)) return false;
  try {
    const validate = new AjvJsonSchemaValidator().getValidator(tool.outputSchema);
    return !validate(result.structuredContent).valid;
  } catch {
    return false; // A schema that does not compile says nothing about the result.
  }
}

/** A long result is reported as its text, with the cut marked. */
export function shortened(response: unknown): unknown {
  const blocks = asList(asObject(response).content);
  const text = Array.from(blocks.flatMap((block) => asText(asObject(block).text) ?? []).join("\n"));
  if (text.length <= 10_000) return response;
  return `${text.slice(0, 500).join("")}[...]${text.slice(-500).join("")}`;
}
