// The page's shared types. They are global, so that its modules name them without an import.
// `npm run generate` writes the file that they are drawn from.
import type { components, paths } from "../../build/openapi.js";

type Schemas = components["schemas"];
/** A field with a default is optional in OpenAPI, but the service always sends it. */
type Sent<T> = T extends object ? { [K in keyof T]-?: Sent<T[K]> } : T;
type Content<Type extends string, Body> = { content: Record<Type, Body> };
type Json<Body> = Content<"application/json", Body>;
type Method = "get" | "post" | "patch" | "delete";
type Routes = {
  [P in keyof paths as P extends `/v1/${infer Rest}` ? Rest : never]: paths[P];
};
type Operation<R> = R extends `${infer M} ${infer P extends keyof Routes}` ? Routes[P][Lowercase<M> & Method] : never;
/** OpenAPI calls a file a string. */
type Form<Fields> = { [K in keyof Fields]: K extends FileField ? FileOf<Fields[K]> : Fields[K] };
type FileField = "audio" | "known" | "questioned";
type FileOf<T> = T extends unknown[] ? File[] : File;
type Address<O> = O extends { parameters: { path: infer Parts } } ? Parts : unknown;
type Payload<O> = O extends { requestBody: Json<infer Body> }
  ? { json: Body }
  : O extends { requestBody: Content<"multipart/form-data", infer Fields> }
    ? { form: Form<Fields> }
    : unknown;
type Answer<O> = O extends { responses: { 200: Json<infer Body> } | { 202: Json<infer Body> } } ? Sent<Body> : never;
/** The parts of the address by name, and the body. A route with neither takes nothing. */
type Asked<R, Given = Address<Operation<R>> & Payload<Operation<R>>> = unknown extends Given ? [] : [given: Given];
type Route = {
  [P in keyof Routes]: {
    [M in Method]: Routes[P][M] extends object ? `${Uppercase<M>} ${P}` : never;
  }[Method];
}[keyof Routes];
type Results = {
  "POST scan": Schema<"Scan"> & { evidence: (string | null)[] };
  "POST compare": (Schema<"Statement"> | Failure)[];
  "POST soundchecks/{name}": Schema<"SoundCheck">;
};
type Tag<S> = S extends `${infer Name}.${string}` ? Name : S;
type Built<S> = HTMLElementTagNameMap[Tag<S> & keyof HTMLElementTagNameMap];

declare global {
  // The service
  type Schema<Name extends keyof Schemas> = Sent<Schemas[Name]>;
  type Call = <R extends Route>(route: R, ...given: Asked<R>) => Promise<Response>;
  type Ask = <R extends Route>(route: R, ...given: Asked<R>) => Promise<Answer<Operation<R>>>;
  type RunJob = <R extends keyof Results & Route>(
    route: R,
    given: Address<Operation<R>> & Payload<Operation<R>>,
    watch: (job: Job) => void,
  ) => Promise<Finished<R>>;
  /** What any route is given, once `Call` has checked it. */
  type Given = { json?: object; form?: Record<string, FormValue | File[]> };
  type FormValue = string | number | boolean | File | null | undefined;
  type Job = Schema<"JobStatus">;
  type Finished<R extends keyof Results> = Omit<Job, "result"> & { result: Results[R] };
  type Failure = Schemas["Failure"];
  type Turn = Schema<"Segment">;
  type Upload = Form<Schemas["AudioForm"]>;
  type Reading = Omit<Upload, "audio">;
  type Selections = Schemas["Selections"];
  type CaseDetails = Schemas["CaseDetails"];
  type Labels<T> = { [K in keyof T]?: string };

  // Words
  /** `it` names the recording, and `cause` is the service's sentence. The rest are the fields. */
  type Said = Failure["fields"] & { it: string; cause: string; file: string };
  type Wording = Record<Failure["code"], (said: Said) => string>;

  // Elements
  type Child = Node | string | false | 0 | null | undefined | Child[];
  type Build = <S extends string>(selector: S, first?: Partial<Built<S>> | Child, ...rest: Child[]) => Built<S>;
  type Tone = "info" | "good" | "warn" | "bad";
  type Work = () => unknown;
  type View = { element: Element; enter?: (argument: string) => unknown; leave?: Work };
  type Dialog<T> = { title: string; content: Child; action: string; danger?: boolean; work: () => Promise<T> };
  type NameDialog<T> = Pick<Dialog<T>, "title" | "action"> & {
    text: string;
    label?: string;
    work: (name: string) => Promise<T>;
  };

  // Sound
  type Samples = Int16Array<ArrayBuffer>;
  type Microphone = { rate: number; close: () => void };
  /** `ended` is called once, and `moved` with the seconds played at each frame. */
  type Sound = { buffer: AudioBuffer; ended?: Work; moved?: (played: number) => void };
  type Span = { start: number; end: number };
  type Region = Span & { hue?: number };
  type WaveOptions = {
    label: string;
    clicked?: (time: number) => void;
    dragged?: (start: number, end: number) => void;
  };

  // The audio thread's scope, which TypeScript's own libraries leave out
  const sampleRate: number;
  class AudioWorkletProcessor {
    readonly port: MessagePort;
  }
  function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;
}
