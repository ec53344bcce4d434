// The server's services, over gRPC-Web to the page's own origin.
import { base64Encode } from "@bufbuild/protobuf/wire";
import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { AnimationService } from "pegbar/v1/animation_service_pb";
import { EditService } from "pegbar/v1/edit_service_pb";
import { EvaluationService } from "pegbar/v1/evaluation_service_pb";
import { FileService } from "pegbar/v1/file_service_pb";
import { GhostService } from "pegbar/v1/ghost_service_pb";
import { HistoryService } from "pegbar/v1/history_service_pb";
import { LibraryService } from "pegbar/v1/library_service_pb";
import { ReviewService } from "pegbar/v1/review_service_pb";
import { SearchService } from "pegbar/v1/search_service_pb";
import { TeamService } from "pegbar/v1/team_service_pb";
import { TimelineService } from "pegbar/v1/timeline_service_pb";

/** Sent with every call. The author counts only on a server without tokens. */
export const credentials = { token: "", author: "" };

const identify: Interceptor = (next) => (request) => {
  const { token, author } = credentials;
  if (token) request.header.set("authorization", `Bearer ${token}`);
  if (author) {
    request.header.set("pegbar-author-bin", base64Encode(new TextEncoder().encode(author)));
  }
  return next(request);
};

const transport = createGrpcWebTransport({
  baseUrl: new URL(".", location.href).href,
  interceptors: [identify],
  // That call is made as a page closes, and must outlive it.
  fetch: (url, options) =>
    fetch(url, { ...options, keepalive: String(url).endsWith("/ClearPresence") }),
});

export const api = {
  animation: createClient(AnimationService, transport),
  edit: createClient(EditService, transport),
  evaluation: createClient(EvaluationService, transport),
  file: createClient(FileService, transport),
  ghost: createClient(GhostService, transport),
  history: createClient(HistoryService, transport),
  library: createClient(LibraryService, transport),
  review: createClient(ReviewService, transport),
  search: createClient(SearchService, transport),
  team: createClient(TeamService, transport),
  timeline: createClient(TimelineService, transport),
};

/** The server's stable name for a failure, such as "CONFLICT", or empty. */
export function reasonOf(error: unknown): string {
  return error instanceof ConnectError ? (error.metadata.get("pegbar-reason") ?? "") : "";
}

/** What Connect says of a reply that a proxy ended early. Its codes do not tell these apart. */
const CUT_OFF = /^(protocol error: )?(missing trailer|incomplete envelope)$/;

export function isUnreachable(error: unknown): boolean {
  if (!(error instanceof ConnectError)) return false;
  if (CUT_OFF.test(error.rawMessage)) return true;
  return error.code === Code.Unavailable || error.cause instanceof TypeError;
}

/** A sentence for people. */
export function messageOf(error: unknown): string {
  if (isUnreachable(error) && !reasonOf(error)) return "The server cannot be reached.";
  const plain = error instanceof Error ? error.message : String(error);
  const text = error instanceof ConnectError ? error.rawMessage : plain;
  // Many start with a file's name, which keeps its letter case.
  return text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

/** The items of all the pages of a list. */
export async function listAll<Page extends { nextPageToken: string }, Item>(
  call: (pageToken: string) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
): Promise<Item[]> {
  let items: Item[] = [];
  let token = "";
  do {
    const page = await call(token);
    items = items.concat(itemsOf(page));
    token = page.nextPageToken;
  } while (token);
  return items;
}

/** 32 hexadecimal digits, for a request or a new part. */
export function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Repeats a call through a short outage. One that changes anything must carry a request id. */
export async function persist<Reply>(call: () => Promise<Reply>): Promise<Reply> {
  for (const pause of [200, 800, 2000]) {
    try {
      return await call();
    } catch (error) {
      if (!isUnreachable(error) && reasonOf(error) !== "BUSY") throw error;
      await sleep(pause);
    }
  }
  return call();
}
