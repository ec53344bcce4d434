// Searching, with pages added as the grid is scrolled.
import type { MessageInitShape } from "@bufbuild/protobuf";
import { computed, signal } from "@preact/signals";
import { DataBlockType, MotionKind } from "pegbar/v1/data_block_pb";
import { VersionStatus } from "pegbar/v1/library_pb";
import {
  Facet,
  SearchOrder,
  type SearchRequestSchema,
  type SearchResponse,
} from "pegbar/v1/search_service_pb";
import { useEffect, useMemo } from "preact/hooks";
import { api, sleep } from "../api/client";
import type { Plain } from "../api/messages";
import { pulse } from "../state/live";
import { Loader } from "../state/loader";
import { parameter, parameterList } from "../state/route";

export type Conditions = Plain<MessageInitShape<typeof SearchRequestSchema>>;

export const PAGE_SIZE = 60;
const LARGEST_PAGE = 500;
/** Between searches that only other people's commits ask for. */
const REFRESH_MILLISECONDS = 400;

export const ORDERS = {
  "": { text: "Best match", order: SearchOrder.RELEVANCE, descending: false },
  name: { text: "Name", order: SearchOrder.NAME, descending: false },
  new: { text: "Newest", order: SearchOrder.CREATE_TIME, descending: true },
  changed: { text: "Last changed", order: SearchOrder.UPDATE_TIME, descending: true },
  short: { text: "Shortest", order: SearchOrder.LENGTH, descending: false },
  long: { text: "Longest", order: SearchOrder.LENGTH, descending: true },
};

export const LENGTHS: Record<string, { text: string; minSeconds?: number; maxSeconds?: number }> = {
  short: { text: "Up to 2 s", maxSeconds: 2 },
  medium: { text: "2 to 10 s", minSeconds: 2, maxSeconds: 10 },
  long: { text: "10 s or more", minSeconds: 10 },
};

/** The parameters that narrow a search, but for its text and place. */
export const FILTERS = ["status", "kind", "tag", "author", "rate", "length", "fits"];

function enumsNamed(values: object, names: string[]): number[] {
  const byName = new Map(Object.entries(values));
  return names
    .map((name) => byName.get(name.toUpperCase()))
    .filter((value) => typeof value === "number");
}

/** A fraction is exact. A decimal such as 29.97 means the NTSC rate that it is a rounding of. */
function rateOf(text: string): { numerator: number; denominator: number } {
  const [frames = 0, seconds] = text.split("/").map(Number);
  if (seconds !== undefined) return { numerator: frames | 0, denominator: seconds | 0 };
  const whole = [24, 30, 48, 60, 120].find((each) => Math.abs(frames - each / 1.001) < 0.005);
  if (whole) return { numerator: whole * 1000, denominator: 1001 };
  return { numerator: Math.round(frames * 1000) | 0, denominator: 1000 };
}

export function conditionsInAddress(): Conditions {
  const { order, descending } = ORDERS[parameter("sort") as keyof typeof ORDERS] ?? ORDERS[""];
  const { minSeconds, maxSeconds } = LENGTHS[parameter("length")] ?? {};
  return {
    text: parameter("q"),
    libraries: parameterList("library"),
    catalogues: parameterList("catalogue"),
    types: [DataBlockType.ANIMATION, DataBlockType.SCENE],
    tags: parameterList("tag"),
    authors: parameterList("author"),
    statuses: enumsNamed(VersionStatus, parameterList("status")),
    kinds: enumsNamed(MotionKind, parameterList("kind")),
    rates: parameterList("rate").map(rateOf),
    compatibleWith: parameter("fits"),
    minSeconds,
    maxSeconds,
    order,
    descending,
    facets: [
      Facet.LIBRARY,
      Facet.CATALOGUE,
      Facet.STATUS,
      Facet.KIND,
      Facet.TAG,
      Facet.AUTHOR,
      Facet.RATE,
    ],
    facetSize: 1000,
  };
}

/** The first page's reply, with the results and the token of the last. */
export interface Found {
  reply: SearchResponse;
  /** The conditions, as JSON. */
  question: string;
  pulse: number;
}

export class Search {
  private readonly question;
  private readonly wanted = signal({ question: "", count: 0 });
  private lastSearch = 0;

  readonly found: Loader<Found> = new Loader(() => {
    const [question, beat, wanted] = [this.question.value, pulse.value, this.wanted.value];
    const count = wanted.question === question ? wanted.count : PAGE_SIZE;
    return () => this.fetch(question, beat, count);
  });

  constructor(conditions: () => Conditions) {
    this.question = computed(() => JSON.stringify(conditions()));
  }

  /** Asks for another page, if there is one and it is not on its way. */
  more(): void {
    const found = this.found.data.peek();
    if (!found?.reply.nextPageToken || found.question !== this.question.peek()) return;
    const count = found.reply.results.length + PAGE_SIZE;
    const wanted = this.wanted.peek();
    if (wanted.question !== found.question || wanted.count !== count) {
      this.wanted.value = { question: found.question, count };
    }
  }

  private async fetch(question: string, beat: number, count: number): Promise<Found> {
    const before = this.found.data.peek();
    const isSame = before?.question === question;
    let reply = isSame && before.pulse === beat ? before.reply : undefined;
    if (isSame && !reply) await sleep(this.lastSearch + REFRESH_MILLISECONDS - performance.now());
    this.lastSearch = performance.now();
    while (!reply || (reply.nextPageToken && reply.results.length < count)) {
      const pageSize = Math.min(count - (reply?.results.length ?? 0), LARGEST_PAGE);
      const request: Conditions = {
        ...JSON.parse(question),
        pageSize,
        pageToken: reply?.nextPageToken,
      };
      const page = await api.search.search(request);
      const results = [...(reply?.results ?? []), ...page.results];
      reply = { ...(reply ?? page), results, nextPageToken: page.nextPageToken };
    }
    return { reply, question, pulse: beat };
  }
}

/** `conditions` reads signals. Only the first that is given counts. */
export function useSearch(conditions: () => Conditions): Search {
  const search = useMemo(() => new Search(conditions), []);
  useEffect(() => search.found.start(), [search]);
  return search;
}
