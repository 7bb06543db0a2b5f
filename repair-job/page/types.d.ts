// What `review.rs` puts into the page, and what the scripts share. They run as one script, in the order given there.

type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
type Steps = (string | number)[];

interface JsonSchema {
  $ref?: string;
  title?: string;
  description?: string;
  type?: string | string[];
  format?: string;
  enum?: Json[];
  const?: Json;
  default?: Json;
  minimum?: number;
  maximum?: number;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  prefixItems?: JsonSchema[];
  allOf?: JsonSchema[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
}

interface Evidence {
  path: string;
  span: [number, number] | null;
  quote: string | null;
  confidence: number | null;
  doubts: string[];
  needs_review: boolean;
}

interface Shown {
  row: {
    id: string;
    value: Json;
    error: { kind: string; message: string } | null;
    needs_review: boolean;
    fields: Evidence[];
    warnings: { message: string }[];
  };
  text: string | null;
  file: string | null;
  key: string;
}

/** What a place in the value may hold. */
interface Form {
  schema: JsonSchema;
  /** "any" if the schema leaves it open. */
  type: string;
  choices: Json[] | null;
  isNullable: boolean;
  /** Its object may lack the key. */
  isOptional: boolean;
}

/** A scalar, a null or an empty list. */
interface Leaf {
  steps: Steps;
  value: Json;
  form: Form;
}

interface Mark {
  evidence: Evidence | null;
  isDoubtful: boolean;
  decision: "accepted" | "corrected" | null;
}

interface Field extends Leaf, Mark {
  /** It must have a value, and has none. */
  isMissing: boolean;
}

/** One thing that the person did. The stored work on a document is a list of them. */
type Edit =
  | { action: "accept" | "add" | "remove"; steps: Steps }
  | { action: "set"; steps: Steps; value: Json }
  | { action: "accept all" };

interface JSON {
  parse(text: string, reviver: (key: string, value: Json, context?: { source?: string }) => Json): unknown;
  rawJSON?(text: string): Json;
  isRawJSON?(value: unknown): boolean;
}
