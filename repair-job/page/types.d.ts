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
  minItems?: number;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  prefixItems?: JsonSchema[];
  allOf?: JsonSchema[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  "x-cross"?: string | string[];
  "x-warn"?: string | string[];
}

interface Settings {
  schema: JsonSchema;
  /** Every field must be decided, since the documents were drawn at random. */
  is_sample: boolean;
  reasons: Record<string, string>;
  further_page: string | null;
}

/** In bytes of UTF-8. */
type Span = [number, number];
/** Left, top, right and bottom, as fractions of a page. */
type Edges = [number, number, number, number];

interface Evidence {
  path: string;
  span: Span | null;
  confidence: number | null;
  doubts: string[];
  needs_review: boolean;
}

interface Warning {
  path: string;
  code: string;
  message: string;
  rule?: string;
  span?: Span;
  quote?: string;
}

interface Shown {
  row: {
    id: string;
    source: string | null;
    value: Json;
    error: { kind: string; message: string } | null;
    needs_review: boolean;
    reviewed: boolean;
    fields: Evidence[];
    warnings: Warning[];
    copy_of?: string;
    draft?: { value: Json; fields: Evidence[]; issues: Warning[] };
  };
  text: string | null;
  file: string | null;
  key: string;
}

interface Figure {
  span: { start: number; end: number };
  readings: string[];
}

/** The start, the end, the page and the box. */
type Word = [number, number, number, Edges];

interface Details {
  pictures: string[];
  words: Word[];
  figures: Figure[];
}

/** A part of the document that is drawn in a colour, and can be clicked. */
interface Marking {
  span: Span;
  kind: "sound" | "open" | "unclaimed" | "current";
  title: string;
  choose: () => void;
}

/** Words that a person has selected. */
interface Selected {
  text: string;
  span: Span;
}

/** A rule that the value breaks now. */
interface Problem {
  steps: Steps;
  message: string;
  /** The names of the fields that a rule across fields reads. */
  operands: string[];
  /** It only warns, so the value can be saved. */
  isWarning: boolean;
}

/** What part of an expression comes to. `undefined` is unknown, and a list comes of `[]`. */
type Term = number | string | boolean | null | undefined | Term[] | { [key: string]: Json };

declare const JsonSchemaLibrary: typeof import("@cfworker/json-schema");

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
  span: Span | null;
  isDoubtful: boolean;
  decision: "accepted" | "corrected" | null;
}

interface Field extends Leaf, Mark {
  /** It must have a value, and has none. */
  isMissing: boolean;
}

/** One thing that the person did. The stored work on a document is a list of them. */
type Edit =
  | { action: "accept" | "remove"; steps: Steps }
  | { action: "set"; steps: Steps; value: Json; span?: Span }
  | { action: "add"; steps: Steps; index?: number; parts?: ItemPart[]; claims?: Span }
  | { action: "accept seen"; seen: Steps[] }
  | { action: "dismiss"; span: Span }
  | { action: "accept all" };

/** A field of a new item, as unclaimed text suggests it. */
interface ItemPart {
  steps: Steps;
  value: Json;
  span: Span;
}

/** An edit, with the key of its document. */
interface Move {
  key: string;
  edit: Edit;
}

interface JSON {
  parse(text: string, reviver: (key: string, value: Json, context?: { source?: string }) => Json): unknown;
  rawJSON?(text: string): Json;
  isRawJSON?(value: unknown): boolean;
}
