// Where the active layer has keys, for the dope sheet, the curves and stepping from key to key.
import { computed } from "@preact/signals";
import { Grouping, type KeyMark, type ValueBar } from "pegbar/v1/timeline_service_pb";
import { api, listAll } from "../api/client";
import { jointPath } from "../api/messages";
import { Loader } from "../state/loader";
import { parameter } from "../state/route";
import type { Editor } from "./editor";
import { ownerOf, propertyOf } from "./outline";

/** A mark is a few pixels wide, so more would not be seen apart. */
const MOST_MARKS = 160;

export interface Track {
  property: string;
  path: string;
  marks: KeyMark[];
  bars: ValueBar[];
}

export interface Sheet {
  /** By the name of the target. */
  tracks: Map<string, Track[]>;
}

/** The frames in a bucket, or 0 if each key has room. */
export function bucketFor(frames: number): number {
  return frames <= MOST_MARKS ? 0 : Math.ceil(frames / MOST_MARKS);
}

export function sheetLoader(editor: Editor): Loader<Sheet> {
  const layerId = computed(() => editor.activeRow.value?.layer.id);
  return new Loader(() => {
    const layer = layerId.value;
    if (!layer || !parameter("editor")) return undefined;
    const [read, range, slots] = [editor.read.value, editor.window.value, editor.slots.peek()];
    const request = {
      channels: { animation: editor.id, layer },
      range,
      bucket: bucketFor(range.end - range.start),
      read,
    };
    return async () => {
      const rows = await listAll(
        (pageToken) => api.timeline.summarizeKeys({ ...request, pageToken }),
        (page) => page.rows,
      );
      const tracks = new Map<string, Track[]>();
      for (const { slot: id, path, marks, bars } of rows) {
        const slot = slots.find((each) => each.id === id);
        const owner = slot ? ownerOf(path, slot, slots) : "";
        tracks.set(owner, [
          ...(tracks.get(owner) ?? []),
          { property: propertyOf(path), path, marks, bars },
        ]);
      }
      return { tracks };
    };
  });
}

/**
 * Moves the playhead to the next key of the selection in the active layer, or to the one before.
 */
export async function goToKey(editor: Editor, direction: 1 | -1): Promise<void> {
  const [frame, { start, end }, target] = [
    editor.playhead.frame.peek(),
    editor.span.peek(),
    editor.target.peek(),
  ];
  const range =
    direction > 0
      ? { start: frame + 0.5, end: Math.min(end, frame + 10_000) }
      : { start: Math.max(start, frame - 10_000), end: frame - 0.51 };
  if (range.start > range.end) return;
  const paths = target?.joint ? [jointPath(target.joint)] : [];
  const channels = {
    animation: editor.id,
    layer: editor.activeRow.peek()?.layer.id,
    slot: target?.slot.id,
    paths,
  };
  const { rows } = await api.timeline.summarizeKeys({
    channels,
    range,
    bucket: 1,
    grouping: Grouping.ALL,
    read: editor.read.peek(),
  });
  const frames = rows.flatMap(({ marks, bars }) =>
    [...marks, ...bars.filter((bar) => bar.frames?.start !== range.start)].map(
      (each) => each.frames?.start ?? frame,
    ),
  );
  const nearest = frames.sort((a, b) => direction * (a - b))[0];
  if (nearest !== undefined) editor.playhead.seek(nearest);
}
