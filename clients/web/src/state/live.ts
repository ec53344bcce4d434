// The page's one watch. Browsers allow six connections to a server, so it is closed while hidden.
import { batch, computed, type ReadonlySignal, signal } from "@preact/signals";
import { ChangeKind, type HistoryEntry } from "pegbar/v1/history_pb";
import type { Team } from "pegbar/v1/team_pb";
import { api, messageOf, reasonOf, sleep } from "../api/client";
import { askToSignIn, identify, signInProblem } from "./session";

/** The server sends a mark every 5 seconds. */
const SILENCE_MILLISECONDS = 20_000;
/** Past either of these, all is read again rather than asking what uses the changed data-blocks. */
const MOST_TRACED = 4;
const MOST_REVISIONS_BEHIND = 8n;

export const connection = signal<"connecting" | "live" | "offline">("connecting");
export const team = signal<Team | undefined>(undefined);

/** Goes up with each commit and each new connection. What lists the library depends on it. */
export const pulse = signal(0);
/** Goes up with each new connection, after which whatever failed is worth another try. */
export const epoch = signal(0);

/** By id, the last revision that changed a data-block or what it plays. All others have `since`. */
const changes = signal({ since: 0n, byId: new Map<string, bigint>() });

const revisions = new Map<string, ReadonlySignal<bigint>>();

/** A revision at which the data-block is as it is now. It moves only when that may have changed. */
export function revisionOf(id: string): bigint {
  const latest = () => {
    const { since, byId } = changes.value;
    const own = byId.get(id) ?? 0n;
    return own > since ? own : since;
  };
  const revision = revisions.get(id) ?? computed(latest);
  revisions.set(id, revision);
  return revision.value;
}

export function noteChange(ids: string[], revision: bigint): void {
  const { since, byId } = changes.peek();
  for (const id of ids) if ((byId.get(id) ?? 0n) < revision) byId.set(id, revision);
  changes.value = { since, byId };
}

function noteChangeToAll(revision: bigint): void {
  const later = [...changes.peek().byId].filter(([, changed]) => changed > revision);
  changes.value = { since: revision, byId: new Map(later) };
}

/** The ids of all that plays what a commit updated, or undefined if those are too many. */
async function usersOf(entry: HistoryEntry): Promise<string[] | undefined> {
  const updated = entry.dataBlocks.filter((changed) => changed.kind === ChangeKind.UPDATED);
  if (entry.dataBlockCount > entry.dataBlocks.length || updated.length > MOST_TRACED) return;
  const read = { revision: entry.revision };
  const pages = await Promise.all(
    updated.map(({ dataBlock }) =>
      api.library.listUsers({ dataBlock: dataBlock?.id, transitive: true, read }),
    ),
  ).catch(() => undefined);
  if (!pages || pages.some((page) => page.nextPageToken)) return;
  return pages.flatMap((page) => page.users.map((user) => user.dataBlock?.id ?? ""));
}

async function noteCommit(entry: HistoryEntry, isBehind: boolean): Promise<void> {
  batch(() => {
    noteChange(
      entry.dataBlocks.map((changed) => changed.dataBlock?.id ?? ""),
      entry.revision,
    );
    pulse.value++;
  });
  const users = isBehind ? undefined : await usersOf(entry);
  if (users) noteChange(users, entry.revision);
  else noteChangeToAll(entry.revision);
}

let seen = { history: "", revision: -1n };

/** Catches up by reading again, which a watch from the head needs only if anything was missed. */
function noteConnection(history: string, revision: bigint): void {
  batch(() => {
    // A store that was restored from a backup counts its revisions anew.
    if (history !== seen.history) changes.value = { since: revision, byId: new Map() };
    else if (revision !== seen.revision) noteChangeToAll(revision);
    if (connection.value !== "live") epoch.value++;
    if (connection.value !== "live" || revision !== seen.revision) pulse.value++;
    connection.value = "live";
  });
  seen = { history, revision };
}

async function watch(stop: AbortController): Promise<void> {
  let silence = setTimeout(() => stop.abort(), SILENCE_MILLISECONDS);
  try {
    await identify();
    const request = { withoutChanges: true, withTeam: true };
    for await (const message of api.history.watch(request, { signal: stop.signal })) {
      clearTimeout(silence);
      silence = setTimeout(() => stop.abort(), SILENCE_MILLISECONDS);
      if (message.historyId) noteConnection(message.historyId, message.revision);
      if (message.team) team.value = message.team;
      if (message.entry) {
        const isBehind = message.headRevision - message.revision > MOST_REVISIONS_BEHIND;
        await noteCommit(message.entry, isBehind);
      }
      seen.revision = message.revision;
      // A tab that was opened in the background has what it needs to show itself.
      if (document.hidden) stop.abort();
    }
  } finally {
    clearTimeout(silence);
  }
}

function isWanted(): boolean {
  const isIdle = document.hidden && connection.peek() !== "connecting";
  return !isIdle && signInProblem.peek() === undefined;
}

/** Watches for as long as the page lives, and connects again after any failure. */
export async function stayConnected(): Promise<never> {
  let stop = new AbortController();
  let wake = () => {};
  document.addEventListener("visibilitychange", () => (document.hidden ? stop.abort() : wake()));
  addEventListener("online", () => wake());
  signInProblem.subscribe(() => wake());
  for (let failures = 0; ; failures++) {
    const woken = new Promise<void>((resolve) => {
      wake = resolve;
    });
    if (!isWanted()) {
      await woken;
      continue;
    }
    stop = new AbortController();
    const error: unknown = await watch(stop).catch((thrown: unknown) => thrown);
    if (connection.peek() === "live") failures = 0;
    if (reasonOf(error) === "UNAUTHENTICATED") {
      connection.value = "connecting";
      askToSignIn(messageOf(error));
    } else if (!(stop.signal.aborted && document.hidden)) {
      connection.value = "offline";
      await Promise.race([woken, sleep(Math.min(250 * 2 ** failures, 4000))]);
    }
  }
}
