// Ghosts and trails, as the address asks for them.
import { computed } from "@preact/signals";
import { UpAxis } from "pegbar/v1/data_block_pb";
import { type Ghost, type GhostSet, GhostSide, type Trail } from "pegbar/v1/ghost_pb";
import { GhostValues } from "pegbar/v1/ghost_settings_pb";
import { KeyType } from "pegbar/v1/key_type_pb";
import { api, listAll } from "../api/client";
import { floatsOf, type Query, type Read, type Span } from "../api/messages";
import type { Rig } from "../stage/rig";
import type { GhostView } from "../stage/viewer";
import { Loader } from "../state/loader";
import { numberParameter, parameter, parameterList } from "../state/route";
import { clamp } from "../ui/format";
import type { Editor } from "./editor";

export const GHOST_COLOURS = {
  before: "#4fa3ff",
  after: "#4fdc9b",
  locked: "#c792ff",
  stale: "#ff9d5c",
  compared: "#f05cff",
};
const MOST_ON_A_SIDE = 12;
const MOST_ACROSS = 24;
const MOST_TRAIL_POINTS = 1500;

export const GHOST_FILTERS = {
  "": { text: "Frames from the playhead", series: {} },
  fixed: { text: "Frames that stand still", series: { onMultiples: true } },
  keys: { text: "Keys", series: { keysOnly: true } },
  extremes: { text: "Extremes", series: { keyTypes: [KeyType.EXTREME] } },
  breakdowns: { text: "Breakdowns", series: { keyTypes: [KeyType.BREAKDOWN] } },
};

export interface Ghosts {
  views: GhostView[];
  staleCount: number;
  problems: string[];
}

/** What the address says, with defaults that suit the clip. */
export function ghostOptions(editor: Editor) {
  const filter = new Map(Object.entries(GHOST_FILTERS)).get(parameter("only")) ?? GHOST_FILTERS[""];
  const countsKeys = "keysOnly" in filter.series || "keyTypes" in filter.series;
  const side = (name: string) => clamp(Math.round(numberParameter(name, 2)), 0, MOST_ON_A_SIDE);
  const usualStep = countsKeys ? 1 : (editor.outline.data.peek()?.rate ?? 24) / 8;
  const lock =
    /^\d{1,15}$/.test(parameter("lock")) && !editor.state ? BigInt(parameter("lock")) : undefined;
  return {
    mode: parameter("ghosts"),
    before: side("before"),
    after: side("after"),
    step: clamp(Math.round(numberParameter("step", usualStep)), 1, 10_000),
    pinned: parameterList("pin").map(Number).filter(Number.isFinite),
    filter,
    countsKeys,
    lock,
  };
}

function spreadOf(up: UpAxis) {
  const sideways = up === UpAxis.X ? [0, 1, 0] : [1, 0, 0];
  const forward = up === UpAxis.Z ? [0, 1, 0] : [0, 0, 1];
  const steps = new Map([
    ["screen", { screen: [1, 0], world: [] }],
    ["side", { screen: [], world: sideways }],
    ["depth", { screen: [], world: forward }],
  ]);
  const step = steps.get(parameter("spread"));
  return step && { step, automatic: true };
}

function seriesOf(editor: Editor) {
  const { mode, before, after, step, pinned, filter, countsKeys, lock } = ghostOptions(editor);
  const range = editor.playhead.range.value;
  const across = {
    range,
    step: countsKeys ? step : Math.max(step, Math.ceil((range.end - range.start) / MOST_ACROSS)),
  };
  const frames = mode === "range" ? across : { before, after, step };
  // A locked ghost on the playhead shows what an edit has moved.
  const locking = lock === undefined ? {} : { lockedRevision: lock, relativeFrames: [0] };
  return { ...frames, ...filter.series, ...locking, frames: pinned };
}

/** The rig for a pose of only some targets. */
function narrow(rig: Rig, targets: string[]): Rig {
  if (
    targets.length === rig.targets.length &&
    targets.every((name, index) => name === rig.targets[index])
  )
    return rig;
  const at = (target: number) => targets.indexOf(rig.targets[target] ?? "");
  const bones = rig.bones
    .map(({ from, to }) => ({ from: at(from), to: typeof to === "number" ? at(to) : to }))
    .filter(({ from, to }) => from >= 0 && to !== -1);
  return {
    ...rig,
    targets,
    bones,
    parts: [],
    joints: rig.joints.map(at).filter((joint) => joint >= 0),
    framed: rig.framed.map(at).filter((joint) => joint >= 0),
  };
}

function colourOf({ side, stale }: Ghost, isLocked: boolean): string {
  if (isLocked) return stale ? GHOST_COLOURS.stale : GHOST_COLOURS.locked;
  return side === GhostSide.BEFORE ? GHOST_COLOURS.before : GHOST_COLOURS.after;
}

function ghostsIn(sets: GhostSet[], whole: Rig, span: Span, isLocked: boolean): Ghosts {
  const { layout, ghosts = [], series = [] } = sets[0] ?? {};
  const size = layout?.poseSize ?? 0;
  const numbers = new Float32Array(ghosts.length * size);
  let filled = 0;
  for (const { poses } of sets) {
    numbers.set(floatsOf(poses), filled);
    filled += poses.length / 4;
  }
  const rig = narrow(whole, layout?.targets ?? []);
  const views = ghosts.map((ghost, index) => ({
    rig,
    pose: numbers.subarray(index * size, (index + 1) * size),
    frame: ghost.frame,
    colour: colourOf(ghost, isLocked),
    opacity: 0.16 + 0.34 * ghost.weight,
    world: ghost.offset?.world,
    screen: ghost.offset?.screen,
  }));
  const within = views.filter(({ frame }) => frame >= span.start && frame <= span.end);
  const stride = Math.ceil(within.length / (2 * MOST_ACROSS));
  const problems = series.flatMap(({ problem }) => problem || []);
  if (stride > 1) problems.push(`Of ${within.length} ghosts, one in ${stride} is drawn.`);
  return {
    views: within.filter((_, index) => index % stride === 0),
    staleCount: ghosts.filter(({ stale }) => stale).length,
    problems,
  };
}

function selectedJoints(editor: Editor, rig: Rig): string[] {
  return editor.selection.filter((name) => rig.targets.includes(name));
}

export function ghostLoader(editor: Editor): Loader<Ghosts> {
  return new Loader(() => {
    const rig = editor.footage.rig.data.value;
    if (!rig || !parameter("ghosts")) return undefined;
    const series = seriesOf(editor);
    const subtrees = parameter("part") ? selectedJoints(editor, rig) : [];
    const settings = {
      series: [series],
      subtrees,
      spread: spreadOf(rig.up),
      values: GhostValues.NONE,
    };
    const query = {
      pose: editor.query.value,
      playhead: editor.playhead.resting.value,
      choice: { case: "settings" as const, value: settings },
    };
    const [read, span] = [editor.read.value, editor.span.value];
    return async () => {
      const sets = await listAll(
        (pageToken) => api.ghost.getGhosts({ query, read, pageToken }),
        ({ set }) => (set ? [set] : []),
      );
      return ghostsIn(sets, rig, span, "lockedRevision" in series);
    };
  });
}

async function fetchTrails(query: Query, read: Read, range: Span): Promise<Trail[]> {
  const step = Math.max(0.5, Math.ceil(((range.end - range.start) / MOST_TRAIL_POINTS) * 2) / 2);
  const [first = [], ...later] = await listAll(
    (pageToken) => api.ghost.getTrails({ query, read, range, step, pageToken }),
    (page) => [page.trails],
  );
  return first.map((trail, index) => {
    const parts = [trail, ...later.flatMap((page) => page[index] ?? [])];
    return {
      ...trail,
      positions: parts.flatMap(({ positions }) => positions),
      speeds: parts.flatMap(({ speeds }) => speeds),
      keyPositions: parts.flatMap(({ keyPositions }) => keyPositions),
      ownKeys: parts.flatMap(({ ownKeys }) => ownKeys),
    };
  });
}

/** The selected joints, or else the hands and feet, or else the root. */
export function trailLoader(editor: Editor): Loader<Trail[]> {
  const targets = computed(() => {
    const rig = editor.footage.rig.data.value;
    if (!rig || !parameter("trails")) return [];
    const ends = rig.targets
      .filter((name) => /(hand|foot)([._][lr]|_?0?1?_\d+)?$/i.test(name))
      .slice(0, 8);
    const root = rig.framed.slice(0, 1).map((joint) => rig.targets[joint] ?? "");
    return [selectedJoints(editor, rig), ends, root].find((names) => names.length > 0) ?? [];
  });
  return new Loader(() => {
    if (targets.value.length === 0) return undefined;
    const query = { ...editor.query.value, targets: targets.value };
    const [read, range] = [editor.read.value, editor.playhead.range.value];
    return () => fetchTrails(query, read, range);
  });
}
