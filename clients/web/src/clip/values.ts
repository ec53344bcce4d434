// The values of properties, which the server evaluates, and the edits that key them.
import { ChannelKind } from "pegbar/v1/channel_pb";
import { PoseFormat } from "pegbar/v1/pose_pb";
import { api, newId } from "../api/client";
import { type Edit, edit, floatsOf, type Query, type Read, splitPath } from "../api/messages";
import { parameter } from "../state/route";
import type { Editor } from "./editor";
import { pathOf, propertyOf, ROTATION, type Target } from "./outline";

export const TRANSFORM = ["location", ROTATION, "scale"];
export const AXES = ["X", "Y", "Z"];

export interface Property {
  property: string;
  path: string;
  /** Unspecified unless it is discrete. */
  kind: ChannelKind;
  /** [frame][component]. */
  values: number[][];
  /** What the value of an enum, cel or ID chooser is a position in. */
  names: string[];
}

/** Without paths, all that is animated in the slot. */
async function evaluate(
  query: Query,
  read: Read,
  { slot }: Target,
  paths: string[],
  frames: number[],
): Promise<Property[]> {
  const { layout, poses } = await api.evaluation.evaluate({
    query: { ...query, slot: slot.id, format: PoseFormat.PROPERTY_VALUES, targets: paths },
    times: { kind: { case: "list", value: { values: frames } } },
    read,
  });
  if (!layout || !poses) return [];
  const numbers = floatsOf(poses.values);
  let next = 0;
  return layout.targets.map((path, index) => {
    const [first, width] = [next, layout.widths[index] ?? 1];
    next += width;
    const values = frames.map((_, row) => [
      ...numbers.subarray(row * layout.poseSize + first, row * layout.poseSize + first + width),
    ]);
    return {
      property: propertyOf(path),
      path,
      kind: layout.kinds[index] ?? ChannelKind.UNSPECIFIED,
      values,
      names: layout.names,
    };
  });
}

/** What a loader has read of the editor, for a call that it makes later. */
export interface Source {
  query: Query;
  read: Read;
}

export function sourceOf({ query, read, library }: Editor): Source {
  return { query: query.value, read: { ...read.value, library } };
}

/**
 * The server gives only animated properties, and a rotation only as it is stored. So any other
 * part of a transform gets a key in a muted layer of a draft, which moves nothing.
 */
function withStandIns({ query, read }: Source, { slot }: Target, paths: string[]): Read {
  if (paths.length === 0) return read;
  const [animation, layer] = [query.subject, newId()];
  const keys = { frames: [0], values: [0, 0, 0] };
  const standIns = [
    edit("createLayer", { animation, layer: { id: layer, name: layer, mute: true } }),
    ...paths.map((path) =>
      edit("setKeys", { channel: { animation, layer, slot: slot.id, path }, keys }),
    ),
  ];
  return { ...read, draft: [...(read.draft ?? []), ...standIns] } as Read;
}

/** Without `wanted`, the target's transform and whatever else of it is animated. */
export async function propertiesOver(
  source: Source,
  target: Target,
  frames: number[],
  wanted?: string[],
): Promise<Property[]> {
  const animated = await evaluate(source.query, source.read, target, [], [0]);
  const own = animated.filter(({ path }) => splitPath(path).joint === target.joint);
  const properties = wanted ?? [...new Set([...TRANSFORM, ...own.map(({ property }) => property)])];
  const isThere = (path: string) => own.some((each) => each.path === path);
  const missing = TRANSFORM.filter((property) => properties.includes(property))
    .map((property) => pathOf(target, property))
    .filter((path) => !isThere(path));
  const paths = properties.map((property) => pathOf(target, property));
  return evaluate(source.query, withStandIns(source, target, missing), target, paths, frames);
}

/** The property that the curves show and that is explained. */
export function chosenProperty(editor: Editor): string {
  const target = editor.target.value;
  const keyed =
    editor.sheet.data.value?.tracks.get(target?.name ?? "")?.map(({ property }) => property) ?? [];
  const wanted = parameter("property");
  if (wanted && (TRANSFORM.includes(wanted) || keyed.length === 0 || keyed.includes(wanted))) {
    return wanted;
  }
  return keyed.includes(ROTATION)
    ? ROTATION
    : (keyed[0] ?? (target?.joint ? ROTATION : "location"));
}

export type Wanted = { path: string; numbers: number[] } | { path: string; name: string };

/**
 * Keys the active layer so that the whole stack shows these values. Paths are keyed as they show
 * now.
 */
export function keyEdit(
  editor: Editor,
  { slot }: Target,
  frame: number,
  values: Wanted[],
  paths: string[] = [],
): Edit {
  const channels = {
    animation: editor.id,
    layer: editor.activeRow.peek()?.layer.id,
    slot: slot.id,
    paths,
  };
  return edit("keyVisible", { channels, frame, values });
}

export function keyTransform(editor: Editor): void {
  const target = editor.target.peek();
  if (!target || !editor.mayChange(editor.activeRow.peek())) return;
  editor.playhead.pause();
  const frame = editor.playhead.frame.peek();
  const paths = TRANSFORM.map((property) => pathOf(target, property));
  void editor.change(
    `Key ${target.name} on frame ${frame}`,
    keyEdit(editor, target, frame, [], paths),
  );
}
