// What the scripts hand to each other. `Data`, which is what Python sends them, comes from .ci/page_types.py.

import type { CaseView } from "./case.js";
import type { Grid } from "./grid.js";

/** Left, top, right and bottom, in the picture's pixels. */
export type Box = number[];
export type Point = number[];
/** x, y, width and height, in CSS pixels. */
export type Rectangle = [number, number, number, number];
export type Camera = { x: number; y: number; zoom: number };

export type Child = Node | string | false | 0 | null | undefined | Child[];
export type Attributes<Target> = {
  [Name in keyof HTMLElementEventMap as `on${Name}`]?: (
    event: HTMLElementEventMap[Name] & { currentTarget: Target },
  ) => unknown;
} & { style?: Record<string, string | number> } & Record<string, unknown>;
export type ElementOf<Tag> = Tag extends `${infer Name}.${string}`
  ? ElementOf<Name>
  : Tag extends keyof HTMLElementTagNameMap
    ? HTMLElementTagNameMap[Tag]
    : HTMLElement;
/** What follows the # of an address. */
export type Link = Record<string, string | number | null | undefined>;
/** Its keys, what they do, and the action for the nth key. */
export type Shortcut = [string[], string, (index: number) => unknown];

export type Samples = { columns: number; rows: number; samples: Uint8Array | Uint16Array };
export type Patch = Samples & { box: Box; step: number; channels: number; depth: number; drawn: Map<string, unknown> };
export type Layer = Omit<Data.Layer, "patches"> & { patches: Patch[] };
export type LayerName = Exclude<keyof Data.View, "kept" | "histogram" | "thumbnail" | "note">;
export type Layers = Partial<Record<LayerName, Layer>>;
export type Palette = { name: string; color: (value: number) => number[] };

export type Ring = {
  bbox: Box;
  color: string;
  legend?: string;
  label?: string;
  labelInside?: boolean;
  dashed?: boolean;
  gap?: number;
  onlySmall?: boolean;
};

/** One artifact, or one frame of it. `rivals` are what else it can be shown against. */
export type Subject = {
  view: Data.View;
  reading?: Data.Reading;
  name: string;
  rivals: Map<string, { view: Data.View; name: string }>;
  rings: Ring[];
  place?: Box;
  pixel?: Point;
  note?: string;
};
export type Rival = { name: string; layers: Layers };

export type Scene = {
  mode: string;
  layers: Layers;
  before: { picture?: Layer; lost?: Layer };
  names: string[];
  size: number[];
  key: string;
  palette: Palette;
  rings: Ring[];
  outlines: Record<string, string>;
};
export type Pen = { color: string; onBox: (box: Box) => void; drop: () => void };

/** In the queue, `link` tells it from another row of the same case, and `done` says what was decided there. */
export type Row = Data.Row & { link?: Link; out_of_range?: Data.Finding[]; done?: string };
export type Overview = Omit<Data.Overview, "rows" | "statistics" | "changes"> & {
  rows: Row[];
  statistics?: Data.AttemptSummary;
  changes?: Data.RunComparison;
  wayBack?: string;
};

/** What a server adds to a case. */
export type CaseAdditions = {
  buttons(): Child;
  notes(): Child;
  card(): Child;
  picker(change: Data.Place): Child;
  /** Asked for each frame that is shown without its picture. It says whether one is on its way. */
  completeFrame(frame: number): boolean;
};

/** Where the views get what they show, and what a server adds to them. */
export type Host = {
  /** What every address repeats. */
  scope: Record<string, string | undefined>;
  keys: Shortcut[];
  loadCase(row: Row): Promise<Data.CasePage>;
  thumbnail(row: Row): HTMLElement;
  step?(direction: number): void;
  navigation?(): Child;
  runTools?(): Child;
  gridTools?(grid: Grid): Child;
  caseTools?(view: CaseView): CaseAdditions;
  completeRows?(rows: Row[], node: Element, redraw: (row: Row) => void): void;
};
