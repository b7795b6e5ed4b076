// What the server's routes give, and what the app makes of it.

import type { Overview, Row } from "../../../html/page/scripts/types.js";

/** A case, with the bundle that holds its pictures. */
export type Parcel = { page: Data.CasePage; bundle: number; texts: string[] };

export type Answers = {
  state: string;
  runs: Data.RunList;
  tally: Data.RunTally;
  overview: Overview;
  rows: Data.RowList;
  comparison: Data.RunComparison;
  case: Parcel;
  thumbnail: string | null;
  trial: Parcel & { lines: string; caveat: string | null };
  history: Data.HistoryPage;
  queue: Data.Queue;
  log: Data.DecisionLog;
  decisions: Data.Aftermath | Data.Objection;
  draft: Data.AmendmentDraft;
  amendments: Data.Amended;
};
export type Query = Record<string, string | number | boolean | null | undefined>;

/** One case of one run, or one request of it, as it was seen. */
export type Target = { id: string; run_id?: string; request?: string };
export type Entry = Data.QueueEntry & Target & Pick<Row, "link" | "done"> & { ticked?: boolean };
export type Group = Omit<Data.QueueGroup, "entries"> & { entries: Entry[] };

/** One that was drawn. */
export type Shape = { kind: "box" | "strict"; box: number[]; name?: string; key?: string; limit?: number };
